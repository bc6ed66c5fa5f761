import type { Answer, ClassName, PredictionInterval, PredictionSet } from '../records/records.js';
import { type CsvOptions, createCsvWriter } from './csv/write-csv.js';

/** Turns each batch of sets into whole lines. For CSV, the first lines start with the header. */
export type SetWriter = (sets: readonly Answer[]) => string;

export function createSetWriter(format: 'jsonl' | 'csv', options: CsvOptions = {}): SetWriter {
  if (format === 'csv') return createCsvWriter(options);
  return (sets) => {
    let text = '';
    for (const set of sets) text += `${setToJson(set)}\n`;
    return text;
  };
}

/** A set as one JSON object. The usual set is put together by hand, from parts that rarely change. */
export function setToJson(set: Answer): string {
  if ('interval' in set) return intervalToJson(set);
  const { threshold } = set;
  const hasExtras = set.more || set.audit || set.pValues || set.passed;
  if (threshold === undefined || hasExtras || set.u !== undefined || set.decision !== undefined)
    return JSON.stringify(set);
  const members = set.set;
  let text = `{"id":${toJsonText(set.id)}${middleOf(set)}`;
  for (let i = 0; i < members.length; i++)
    text += i === 0 ? nameToJson(members[i]) : `,${nameToJson(members[i])}`;
  return text + tailOf(set);
}

function intervalToJson(answer: PredictionInterval): string {
  if (answer.more || answer.audit || answer.passed) return JSON.stringify(answer);
  const { id, model, group, interval, alpha, calibrationCount, status, settings } = answer;
  const ofGroup = group === undefined ? '' : `,"group":${toJsonText(group)}`;
  const figures = `"alpha":${alpha},"calibrationCount":${calibrationCount},"status":"${status}"`;
  return `{"id":${toJsonText(id)},"model":${toJsonText(model)}${ofGroup},"interval":[${interval[0]},${interval[1]}],${figures},"settings":"${settings}"}`;
}

let lastMiddle = { model: '', group: undefined as string | undefined, text: '' };

function middleOf({ model, group }: PredictionSet): string {
  if (model !== lastMiddle.model || group !== lastMiddle.group) {
    const fields = [
      ',"model":',
      toJsonText(model),
      group === undefined ? '' : `,"group":${toJsonText(group)}`,
      ',"set":[',
    ];
    // Joined, it is one flat string, which is faster to copy out than a chain of parts.
    lastMiddle = { model, group, text: fields.join('') };
  }
  return lastMiddle.text;
}

let last = {
  alpha: 0,
  threshold: 0 as number | null | undefined,
  calibrationCount: 0,
  status: '',
  settings: '',
  tail: '',
};

function tailOf({ alpha, threshold, calibrationCount, status, settings }: PredictionSet): string {
  if (
    threshold !== last.threshold ||
    calibrationCount !== last.calibrationCount ||
    alpha !== last.alpha ||
    status !== last.status ||
    settings !== last.settings
  ) {
    const figures = `"alpha":${alpha},"threshold":${threshold},"calibrationCount":${calibrationCount}`;
    const tail = ['],', figures, `,"status":"${status}","settings":"${settings}"}`].join('');
    last = { alpha, threshold, calibrationCount, status, settings, tail };
  }
  return last.tail;
}

const PLAIN_TEXT = /^[ !#-[\]-~]*$/;

function toJsonText(text: string): string {
  return PLAIN_TEXT.test(text) ? `"${text}"` : JSON.stringify(text);
}

function nameToJson(name: ClassName): string {
  return typeof name === 'number' ? `${name}` : toJsonText(name);
}
