import type { ModelDetail } from '../../records/summary.js';
import { type TaskOptions, tasksIn, usedBy } from '../../records/task-options.js';
import type { Run, ShownModel } from '../frame.js';
import { type Child, el, facts, name, panel } from './dom.js';
import { count, moment } from './format.js';
import { taskOf } from './task.js';
import type { TaskPage, Term } from './task-page.js';

const MOST_LISTED = 16;

const TERMS: Term[] = [
  ['Label', 'The truth about one case, which often comes long after the prediction.'],
  ['Coverage', 'The share of answers that held the truth, judged when its label came.'],
  ['Target', 'The coverage that is promised: one minus alpha. It is for a model’s traffic as a whole.'],
  ['95% interval', 'Where the true figure lies, allowing for chance. ▼ marks one wholly below the target.'],
  ['Score', 'How badly a possible label fits the model’s prediction. Higher is worse.'],
  ['Window', 'The scores of the latest labels. The threshold is taken from it.'],
  ['Threshold', 'The highest score that an answer allows for.'],
  ['Guard', 'It raises the threshold while coverage falls short, so answers grow until it recovers.'],
  ['Warm-up', 'The first answers of a model, which rule nothing out because the window is nearly empty.'],
  ['Weighted', 'Where only some cases get labels, each label counts for the cases that it stands for.'],
  ['Estimate', 'The coverage to expect of cases without labels yet, going by labelled ones like them.'],
];

function tasksOf(models: ShownModel[]): TaskPage[] {
  return [...new Set(models.map(taskOf))];
}

export function introduction(models: ShownModel[]): Child {
  return tasksOf(models).map((task) => el('p', { class: 'introduction' }, task.introduction()));
}

export function glossary(models: ShownModel[]): Child {
  const terms = [...tasksOf(models).flatMap((task) => task.terms), ...TERMS];
  return el('div', { class: 'panel' }, facts(terms, 'glossary'));
}

/** A report whose models all share their settings gives those once, at its end. */
export function modelSettings({ settings }: ModelDetail, run: Run | undefined): Child {
  if (!settings || (run && !run.settings.models)) return false;
  const { id, drawKey, ...options } = settings;
  return panel('Settings of this model', `Its answers name them as ${id}.`, settingsList(options, options));
}

export function aboutRun({ endedAtMs, inputs, settings, hasTimes }: Run): Child {
  const { models, ...shared } = settings;
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return [
    panel(
      'Inputs',
      hasTimes
        ? 'Other times on this page are the records’ own.'
        : 'The records have no times, so none are shown.',
      facts([
        ['Report made', `${moment(endedAtMs)} (${timeZone})`],
        ...Object.entries(inputs).map(([part, file]): [Child, Child] => [part, name(file)]),
      ]),
    ),
    panel(
      'Settings',
      [
        'Named as in the configuration file.',
        !!models && ' Some models have their own, which are given with their charts.',
      ],
      settingsList(shared, settings),
    ),
  ];
}

function settingsList(settings: object, tasks: TaskOptions): Child {
  return facts(
    usedBy(settings, tasksIn(tasks)).map(([key, value]) => [key, name(settingText(value))]),
    'facts settings',
  );
}

function settingText(value: unknown): string {
  if (!Array.isArray(value)) return String(value);
  return value.length > MOST_LISTED ? `a list of ${count(value.length)}` : value.join(', ');
}
