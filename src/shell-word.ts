/** Text as it must be typed in a command, for advice that is meant to be pasted. */
export function shellWord(text: string): string {
  if (/^[\w.,-]+$/.test(text)) return text;
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}
