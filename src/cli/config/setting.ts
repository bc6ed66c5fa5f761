/** One value that the user gave, not yet checked. */
export interface Setting {
  /** As the user spelt it. */
  name: string;
  value: unknown;
  /** How a message points to it: `--alpha`, `COVERSET_ALPHA` or `coverset.yaml:3: alpha`. */
  place: string;
  source: 'file' | 'variable' | 'flag';
}
