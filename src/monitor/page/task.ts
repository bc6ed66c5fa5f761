import type { ShownModel } from '../frame.js';
import { CLASSIFICATION } from './classification/classification.js';
import type { TaskPage } from './task-page.js';

export function taskOf(_model: ShownModel | undefined): TaskPage {
  return CLASSIFICATION;
}
