import './style.css';
import './print.css';
import type { Frame } from '../frame.js';
import { followPointer } from './chart-pointer.js';
import { dashboard } from './dashboard.js';
import { el, update } from './dom.js';
import { Feed } from './feed.js';
import type { PageState } from './page-state.js';
import { addressWith, currentView, type View } from './view.js';

const report: Frame | null = JSON.parse(document.getElementById('frame')?.textContent ?? 'null');
const state: PageState = { title: document.title, frame: report ?? {}, isPrinting: false };
const root = document.body.appendChild(el('div'));

/** An untouched page follows the worst model. Once someone is reading, it stays with the one that they see. */
let heldModel: string | undefined;

function view(): View {
  return { model: heldModel, ...currentView() };
}

function draw(changes: Partial<PageState> = {}): void {
  const { title, body } = dashboard(Object.assign(state, changes), view());
  const focused = document.activeElement;
  update(root, body);
  // Moving an element takes the focus from it.
  if (focused instanceof HTMLElement && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
  if (document.title !== title) document.title = title;
}

function holdModel(): void {
  if (report || view().model !== undefined) return;
  heldModel = state.frame.summary?.models[0]?.model;
  if (heldModel !== undefined) feed.follow(heldModel);
}

const feed = new Feed(
  (frame) => {
    // While a restarted service restores its state, the last figures stay, and so does the reader's place.
    const figures = frame.summary ? { figuresAtMs: frame.live?.nowMs } : {};
    const summary = frame.summary ?? state.frame.summary;
    draw({ ...figures, frame: { ...frame, summary }, fault: frame.summary ? undefined : 'restoring' });
  },
  (fault) => draw({ fault }),
);

function followAddress(): void {
  draw();
  if (!report) feed.follow(view().model);
}

function goTo(address: string): void {
  history.pushState(null, '', address);
  followAddress();
  if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

root.addEventListener('change', ({ target }) => {
  if (target instanceof HTMLSelectElement) goTo(addressWith({ [target.name]: target.value }));
});
root.addEventListener('click', (event) => {
  const address = (event.target as Element).closest('a[href^="?"]')?.getAttribute('href');
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(address);
});
followPointer(root, {
  point: (pointedLabel) => draw({ pointedLabel }),
  select: (from, to) => goTo(addressWith({ range: `${from}-${to}` })),
});
for (const type of ['pointerdown', 'keydown', 'wheel']) addEventListener(type, holdModel);
addEventListener('popstate', followAddress);
addEventListener('beforeprint', () => draw({ isPrinting: true }));
addEventListener('afterprint', () => draw({ isPrinting: false }));
followAddress();
