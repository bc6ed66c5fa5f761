export type Child = Node | string | false | null | undefined | Child[];

type Attributes = Record<string, string | number>;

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

/** A user's name for something: cut to fit, and kept from turning the direction of the text around it. */
export function name(text: string): HTMLElement {
  const parts = text.split(/(?<=[_./])/).map((part, i) => [i > 0 && el('wbr'), part]);
  return el('bdi', { class: 'name', title: text }, parts);
}

export function panel(title: string, note: Child, ...content: Child[]): HTMLElement {
  return el('section', { class: 'panel' }, el('h3', {}, title), el('p', { class: 'note' }, note), content);
}

export function table(headings: string[], rows: Child[][], className: string): HTMLElement {
  const head = el(
    'tr',
    {},
    headings.map((heading) => el('th', { scope: 'col' }, heading)),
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

export function nothing(text: string): HTMLElement {
  return el('p', { class: 'nothing' }, text);
}

/** Changes only what differs, so that focus, scrolling and selected text outlast each update. */
export function update(parent: Node, ...children: Child[]): void {
  const wanted = toNodes(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(next);
    else if (old.isEqualNode(next)) return;
    else if (old instanceof Element && next instanceof Element && old.tagName === next.tagName) {
      // Whether a fold is open is the reader's choice.
      for (const key of old.getAttributeNames())
        if (key !== 'open' && !next.hasAttribute(key)) old.removeAttribute(key);
      for (const attribute of next.attributes) old.setAttribute(attribute.name, attribute.value);
      update(old, [...next.childNodes]);
    } else old.replaceWith(next);
  });
}

function fill<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...toNodes(children));
  return element;
}

function toNodes(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(toNodes);
  if (!child) return [];
  return [typeof child === 'string' ? document.createTextNode(child) : child];
}
