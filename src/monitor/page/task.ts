import type { TaskName } from '../../records/options.js';
import type { ShownModel } from '../frame.js';
import { CLASSIFICATION } from './classification/classification.js';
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
