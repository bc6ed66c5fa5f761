import type { ByteReader } from '../../codec/bytes.js';
import { readRow } from '../../codec/stored-row.js';
import { type KeptTicket, keepTicket } from '../../codec/tickets.js';
import { guessOf } from '../../conformal/decisions/guess.js';
import { hashId } from '../../conformal/draw.js';
import { HANDLINGS } from '../../records/events.js';
import { NO_PROFILE } from '../../records/profile.js';
import { recipeOf } from '../../records/recipe.js';
import { ScratchRows } from '../../records/scratch-rows.js';
import { ClassPrediction, parseClassList, readCounts } from './class-prediction.js';

const NAMED = 1;
const WARMING = 2;
const SAMPLED = 4;

const rows = new ScratchRows();

/** Reads a ticket of format 2 or 3, which knew no other task. The fields are read in the order in which they are named. */
export function readOldTicket(reader: ByteReader, id: string): KeptTicket {
  const isFormat2 = reader.version === 2;
  const flags = reader.count();
  const {
    row,
    names,
    sets,
    levels,
    recipe,
    code,
    unusedRatios: _,
    ...fields
  } = {
    fingerprint: reader.float(),
    model: reader.sharedText() as string,
    group: reader.sharedText(),
    row: readRow(reader, rows),
    names: reader.sharedText(),
    sampleRate: flags & SAMPLED ? reader.float() : undefined,
    timeMs: reader.float(),
    sets: reader.list(readCounts),
    levels: reader.floatList(),
    // Format 2 has a hash of the settings here, from which they cannot be read back.
    recipe: isFormat2 ? reader.count() : reader.sharedText(),
    sequence: reader.float(),
    effectiveCount: reader.count(),
    unusedRatios: reader.take(16),
    confidence: isFormat2 ? 0 : reader.float(),
    epoch: isFormat2 ? 0 : reader.count(),
    profile: isFormat2 ? NO_PROFILE : reader.count(),
    code: isFormat2 ? 0 : reader.count(),
  };
  const [alphas, isPerClass, temperature] =
    typeof recipe === 'string' ? JSON.parse(recipe) : [[], levels.length !== sets.length, null];
  const classes = names === undefined ? undefined : parseClassList(names);
  const body = new ClassPrediction(row, classes, (flags & NAMED) !== 0);
  const guess = isFormat2 ? guessOf(row) : undefined;
  const isTied = guess ? guess.column === undefined : (code & 1) === 1;
  Object.assign(body, { sets, levels, isPerClass, isTied, temperature: temperature ?? Number.NaN });
  return keepTicket({
    ...fields,
    id,
    idHash: hashId(id),
    width: body.width,
    size: sets[0].length,
    recipe: recipeOf('classification', alphas),
    confidence: guess?.confidence ?? fields.confidence,
    warming: (flags & WARMING) !== 0,
    handling: HANDLINGS[code >> 1],
    auditRate: code > 1 ? reader.float() : 0,
    body,
  });
}
