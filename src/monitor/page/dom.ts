export type Child = Node | string | false | null | undefined | Child[];

/** False leaves an attribute out. */
type Attributes = Record<string, string | number | boolean>;

/** Strings become text nodes, and the page sets markup nowhere, so users' text stays text. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** A user's name for something: never cut, and kept from turning the direction of the text around it. */
export function name(text: string): HTMLElement {
  const parts = text.split(/(?<=[_./])/).map((part, i) => [i > 0 && el('wbr'), part]);
  return el('bdi', { class: 'name' }, parts);
}

export function panel(title: string, note: Child, ...content: Child[]): HTMLElement {
  return el('section', { class: 'panel' }, el('h3', {}, title), el('p', { class: 'note' }, note), content);
}

export function table(headings: Child[], rows: Child[][], className: string): HTMLElement {
  const head = el(
    'tr',
    {},
    headings.map((heading) => (heading ? el('th', { scope: 'col' }, heading) : el('td'))),
  );
  const body = rows.map((cells) =>
    el(
      'tr',
      {},
      cells.map((cell) => el('td', {}, cell)),
    ),
  );
  return el('table', { class: className }, el('thead', {}, head), el('tbody', {}, body));
}

/** Keyboard users reach what scrolls through its focus. */
export function scroller(label: string, ...content: Child[]): HTMLElement {
  return el('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': label }, content);
}

/** False leaves a line out. */
export type Fact = [term: Child, value: Child] | false;

export function facts(entries: Fact[], className = 'facts'): HTMLElement {
  return el(
    'dl',
    { class: className },
    entries.map((fact) => fact && el('div', {}, el('dt', {}, fact[0]), el('dd', {}, fact[1]))),
  );
}

export function withNote(value: Child, note: string): Child {
  return [value, el('p', { class: 'note' }, note)];
}

/** A list whose choice goes into the address under `key`. */
export function choice(
  label: string,
  key: string,
  options: Map<string, string>,
  chosen: string,
): HTMLElement {
  const items = Array.from(options, ([value, text]) =>
    el('option', { value, selected: value === chosen }, text),
  );
  return el('label', {}, `${label} `, el('select', { name: key }, items));
}

export function nothing(text: Child): HTMLElement {
  return el('p', { class: 'nothing' }, text);
}

/**
 * Changes only what differs, so that focus, scrolling and selected text outlast each update. An element with a
 * `data-key` stays the same element wherever it moves among its siblings.
 */
export function update(parent: Node, ...children: Child[]): void {
  const wanted = toNodes(children);
  wanted.forEach((next, i) => {
    const old = bringTo(parent, i, next);
    if (old === next || old.isEqualNode(next)) return;
    if (old instanceof Element && next instanceof Element && old.tagName === next.tagName) {
      // Whether a fold is open is the reader's choice.
      for (const key of old.getAttributeNames())
        if (key !== 'open' && !next.hasAttribute(key)) old.removeAttribute(key);
      for (const { name, value } of next.attributes)
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      // Once a list has been used, its attributes no longer say what is chosen.
      const chosen = next instanceof HTMLSelectElement && next.value;
      update(old, [...next.childNodes]);
      if (old instanceof HTMLSelectElement && chosen !== false && old.value !== chosen) old.value = chosen;
    } else parent.replaceChild(next, old);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** Puts the child that `next` follows on from at this place or, if there is none, `next` itself. */
function bringTo(parent: Node, place: number, next: Node): Node {
  const there = parent.childNodes[place];
  const key = keyOf(next);
  if (there && keyOf(there) === key) return there;
  const kept = key === undefined ? undefined : [...parent.childNodes].find((each) => keyOf(each) === key);
  return parent.insertBefore(kept ?? next, there ?? null);
}

function keyOf(node: Node): string | undefined {
  return node instanceof HTMLElement ? node.dataset.key : undefined;
}

function fill<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(key, value === true ? '' : String(value));
  }
  element.append(...toNodes(children));
  return element;
}

function toNodes(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(toNodes);
  // What is left out keeps its place, so that its coming and going does not move the parts after it.
  return [child instanceof Node ? child : document.createTextNode(child || '')];
}
