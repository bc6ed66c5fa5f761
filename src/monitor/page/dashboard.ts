import { VERDICTS } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { aboutRun, glossary, introduction } from './about.js';
import { alertList } from './alert-list.js';
import { cards } from './cards.js';
import { comparisonPanels } from './comparisons.js';
import { type Connection, connectionOf } from './connection.js';
import { type Child, el } from './dom.js';
import { headlineOf, MARKS } from './headline.js';
import { modelSections } from './model-section.js';
import { notices } from './notices.js';
import { instancePanels, recordPanels } from './operations.js';
import type { PageState } from './page-state.js';
import type { Scene } from './scene.js';
import type { View } from './view.js';

/** The whole page, as a function of its state and its address. */
export function dashboard(state: PageState, view: View): { title: string; body: Child } {
  const { summary, live, run } = state.frame;
  const { isPrinting, pointedLabel, figuresAtMs } = state;
  const connection = connectionOf(state);
  const { isStale, behindMs } = connection;
  const hasTimes = run?.hasTimes ?? true;
  const scene = summary && {
    summary,
    // A zoom or a filter would leave paper with a part that passes for the whole.
    view: isPrinting ? { model: view.model } : view,
    run,
    nowMs: figuresAtMs,
    isStale,
    behindMs,
    hasTimes,
    isPrinting,
    pointedLabel: isPrinting ? undefined : pointedLabel,
  };
  const body = [
    header(state.title, connection, run !== undefined),
    el(
      'main',
      { class: isStale && 'stale' },
      el('div', {}, scene && figures(scene)),
      live && section('This instance only', instancePanels(live.instance)),
      run && section('About this report', aboutRun(run)),
      section('What the words mean', glossary(summary?.models ?? [])),
    ),
  ];
  const trouble = troubleOf(connection, scene);
  return { title: trouble ? `${trouble} · ${state.title}` : state.title, body };
}

/** The worst news, for a tab that is not in front. */
function troubleOf({ status, notice, isStale }: Connection, scene: Scene | undefined): string | undefined {
  const [worst] = (scene?.summary.models.map((model) => headlineOf(scene, model)) ?? [])
    .filter(({ tone }) => tone === 'failing' || tone === 'watch')
    .sort((a, b) => VERDICTS.indexOf(a.tone) - VERDICTS.indexOf(b.tone));
  if (notice && (isStale || worst?.tone !== 'failing')) return `${MARKS.watch} ${status}`;
  return worst && `${MARKS[worst.tone]} ${worst.words}`;
}

/** It stays in view on a live page, since it says whether the figures are current. */
function header(title: string, { status, notice, isStale, behindMs }: Connection, isReport: boolean): Child {
  return el(
    'header',
    { class: isReport ? 'report' : isStale ? 'live failing' : behindMs ? 'live watch' : 'live' },
    el('h1', {}, title),
    el('p', { class: 'status', role: 'status' }, status),
    el('div', { role: 'alert' }, notice && el('p', { class: 'notice' }, notice)),
  );
}

function figures(scene: Scene): Child {
  const { summary, view, run } = scene;
  const detailed = summary.models.filter(({ history }) => history);
  const focus: ShownModel | undefined = detailed.find(({ model }) => model === view.model) ?? detailed[0];
  return [
    run && introduction(summary.models),
    el('div', {}, notices(scene, focus)),
    el('div', {}, focus && cards(scene, focus)),
    el('div', {}, alertList(scene)),
    summary.comparisons.length > 0 && section('Side by side', comparisonPanels(scene, focus)),
    el('div', {}, focus && modelSections(scene, focus)),
    section('Records, over all models', recordPanels(scene)),
  ];
}

function section(title: string, content: Child): Child {
  return el(
    'section',
    {},
    el('div', { class: 'heading' }, el('h2', {}, title)),
    el('div', { class: 'panels' }, content),
  );
}
