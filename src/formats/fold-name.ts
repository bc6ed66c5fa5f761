/** A field's name without its case and separators: `Sample Rate`, `sample_rate` and `sampleRate` are one. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}
