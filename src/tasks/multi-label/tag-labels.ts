import { RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { ClassList } from '../../records/class-list.js';
import type { Truth } from '../../records/events.js';
import { quote, readName } from '../../records/read-fields.js';
import { type LabelMatch, matchLabel } from '../classification/match-label.js';
import type { TagPrediction } from './tag-prediction.js';

const isFlag = (name: string): boolean => name === '0' || name === '1';

const placesOf = <Flag>(flags: readonly Flag[], set: Flag): string[] =>
  flags.flatMap((flag, column) => (flag === set ? String(column) : []));

/** Several zeros and ones may be a flag for each column, which only the prediction can tell, so they keep their order. */
export function readTags(label: unknown): Truth {
  if (!Array.isArray(label)) throw noList(label);
  if (label.length > LIMITS.classes) throw tooMany(label);
  const areBooleans = label.every((flag) => typeof flag === 'boolean');
  const names = areBooleans ? placesOf(label, true) : label.map((tag) => readName(tag, 'a tag of the label'));
  if (!names.every(isFlag)) return withinLimits(names).sort();
  const hot = placesOf(names, '1');
  return names.length > 2 && hot.length === 1 ? hot : names;
}

/** Each true tag once, in the order of their names, but those that are not listed first. */
export function matchTags(
  truth: Truth,
  prediction: TagPrediction,
  configured: ClassList | undefined,
): LabelMatch[] {
  if (typeof truth === 'string') throw noList(truth);
  const width = prediction.row.length;
  const areFlags = truth.every(isFlag) && (truth.length > 2 || (width === 2 && truth[0] === truth[1]));
  if (areFlags && truth.length > 0 && (truth.length !== width || prediction.named))
    throw new RecordError(
      `label looks like ${truth.length} flags, but probs is no list of that length: give the tags themselves`,
    );
  const matches = areFlags
    ? placesOf(truth, '1')
        .map(Number)
        .map((column) => ({ column, className: prediction.nameOf(column) }))
    : truth.map((tag) => matchLabel(tag, prediction, configured));
  if (matches.length < 2) return matches;
  withinLimits(matches.map(({ className }) => className));
  return matches
    .sort((a, b) => Number(b.column < 0) - Number(a.column < 0) || (a.className < b.className ? -1 : 1))
    .filter(({ className }, at) => at === 0 || className !== matches[at - 1].className);
}

/** What is known of one event must fit one Kafka message. */
function withinLimits(names: string[]): string[] {
  const characters = names.reduce((sum, name) => sum + name.length, 0);
  if (names.length > LIMITS.trueTags) throw tooMany(names);
  if (characters > LIMITS.trueTagCharacters)
    throw new RecordError(
      `label's tags have ${characters} characters; the limit is ${LIMITS.trueTagCharacters}`,
    );
  return names;
}

function tooMany({ length }: readonly unknown[]): RecordError {
  return new RecordError(`label has ${length} tags; the limit is ${LIMITS.trueTags}`);
}

function noList(label: unknown): RecordError {
  return new RecordError(`label must be a list of tags under --task multi-label, not ${quote(label)}`);
}
