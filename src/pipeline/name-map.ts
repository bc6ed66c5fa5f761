/** A map that remembers its last hit. Each event asks several for its model, and mostly for the same one again. */
export class NameMap<Value> extends Map<string, Value> {
  private lastName = '';
  private lastValue: Value | undefined = undefined;

  override get(name: string): Value | undefined {
    if (this.lastValue !== undefined && name === this.lastName) return this.lastValue;
    this.lastName = name;
    this.lastValue = super.get(name);
    return this.lastValue;
  }

  override set(name: string, value: Value): this {
    this.lastValue = undefined;
    return super.set(name, value);
  }

  override delete(name: string): boolean {
    this.lastValue = undefined;
    return super.delete(name);
  }

  override clear(): void {
    this.lastValue = undefined;
    super.clear();
  }
}
