export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
export const NONE = '–';

const UNITS: [unit: string, ms: number][] = [
  ['d', DAY_MS],
  ['h', HOUR_MS],
  ['min', 60_000],
  ['s', 1000],
];

const formatter = (options: Intl.NumberFormatOptions): ((value: number | null | undefined) => string) => {
  const { format } = new Intl.NumberFormat('en', options);
  return (value) => (value == null ? NONE : format(value));
};

export const count = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: 'compact', maximumSignificantDigits: 6 });
export const percent = formatter({ style: 'percent', minimumFractionDigits: 1 });
/** For a target, which is shown as it was typed. */
export const exactPercent = formatter({ style: 'percent', maximumFractionDigits: 6 });
const hundredths = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const threeDigits = formatter({ maximumSignificantDigits: 3 });
/** A width may be tiny in its unit. */
export const size: typeof count = (value) =>
  (value && Math.abs(value) < 0.1 ? threeDigits : hundredths)(value);
export const bounds = ([low, high]: readonly (number | null)[]): string =>
  `${low === null ? '−∞' : size(low)} to ${high === null ? '∞' : size(high)}`;
export const score = formatter({ minimumFractionDigits: 3 });
const rough = formatter({
  maximumSignificantDigits: 2,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
});

export function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, unitMs]) => ms >= unitMs) ?? ['ms', 1];
  return `${rough(ms / unitMs)} ${unit}`;
}

export function interval({ low, high }: { low: number; high: number }): string {
  return `${percent(low)} to ${percent(high)}`;
}

export function plural(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

export function capital(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

export function clock(timeMs: number): string {
  return new Date(timeMs).toLocaleTimeString('en-GB');
}

export function day(timeMs: number): string {
  return new Date(timeMs).toLocaleDateString('en-GB', { day: 'numeric', month: 'short', year: 'numeric' });
}

export function moment(timeMs: number): string {
  return `${day(timeMs)}, ${clock(timeMs)}`;
}
