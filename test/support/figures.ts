// `toFixed` would round a tie such as 1,941 of 2,000 by its binary value, and the product rounds it up.
const rounded = (value, digits) => (Math.round(value * 10 ** digits + 1e-9) / 10 ** digits).toFixed(digits);

export const percent = (share) => `${rounded(100 * share, 1)}%`;
export const size = (meanSetSize) => rounded(meanSetSize, 2);
