/** Keeps the last few results, because many events share one text. */
export function remembering<Value>(parse: (text: string) => Value): (text: string) => Value {
  const recent = new Map<string, Value>();
  return (text) => {
    let value = recent.get(text);
    if (value === undefined) {
      if (recent.size >= 64) recent.clear();
      value = parse(text);
      recent.set(text, value);
    }
    return value;
  };
}
