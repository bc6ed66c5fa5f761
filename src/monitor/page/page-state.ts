import type { Frame } from '../frame.js';
import type { Fault } from './feed.js';

export interface PageState {
  title: string;
  frame: Frame;
  /** Why the frame is not current, if it is not. */
  fault?: Fault | 'restoring';
  /** When the service made the frame's summary. */
  figuresAtMs?: number;
  isPrinting: boolean;
  pointedLabel?: number;
}
