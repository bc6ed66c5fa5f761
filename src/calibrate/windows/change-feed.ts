const CHANGES_KEPT = 64;

/** The names of the strata that changed last, for readers that keep a copy. */
export class ChangeFeed {
  version = 0;
  private readonly names: string[] = [];

  note(name: string): void {
    this.names[this.version++ % CHANGES_KEPT] = name;
  }

  noteAll(): void {
    this.version += CHANGES_KEPT + 1;
  }

  /** Undefined if that was too long ago to say. */
  since(version: number): string[] | undefined {
    if (this.version - version > CHANGES_KEPT) return undefined;
    const changed: string[] = [];
    for (let at = version; at < this.version; at++) changed.push(this.names[at % CHANGES_KEPT]);
    return changed;
  }
}
