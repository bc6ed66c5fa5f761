import type { TaskName } from '../../records/options.js';
import type { ShownModel } from '../frame.js';
import { CLASSIFICATION } from './classification/classification.js';
import { size } from './format.js';
import { MULTI_LABEL } from './multi-label/multi-label.js';
import { REGRESSION } from './regression/regression.js';
import type { TaskPage } from './task-page.js';

const PAGES: Record<TaskName, TaskPage> = {
  classification: CLASSIFICATION,
  regression: REGRESSION,
  'multi-label': MULTI_LABEL,
};

export function taskOf(model: ShownModel | undefined): TaskPage {
  return PAGES[model?.task ?? 'classification'];
}

/** One word for a heading: "size" or "width". */
export function sizeWord(model: ShownModel): string {
  return taskOf(model).words.size.replace('set ', '');
}

/** Intervals with an open end have no width to average. */
export function meanSize(model: ShownModel | undefined, value: number | null): string {
  return size(model?.meanSetSize === null ? null : value);
}
