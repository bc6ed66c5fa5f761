import type { Ranking } from '../../conformal/scores/ranking.js';
import { ClassThresholdSelector, likeliestFirst } from '../../conformal/sets/class-thresholds.js';
import type { SetSelector } from '../../conformal/sets/sets.js';
import type { ClassList } from '../../records/class-list.js';
import type { Ticket } from '../../records/events.js';
import { profileOfSet } from '../../records/profile.js';
import type { PredictionSet, SetAtAlpha } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { ModelView, StratumView } from '../../records/thresholds.js';
import { BorderlineFinder } from './borderline.js';
import type { ClassPrediction } from './class-prediction.js';
import { ClassTable, type ColumnThresholds } from './class-table.js';
import { nameAll, type SetMaker } from './set-maker.js';

/** A wider row's record gives only the thresholds of its set, unless it is to be explained. */
const MOST_THRESHOLDS_SHOWN = 100;

/** Makes sets where each class has a window of its own. */
export class ClassSetMaker implements SetMaker {
  private readonly tables = new WeakMap<ModelView, ClassTable>();
  private readonly ranking: Ranking;
  private readonly selector: ClassThresholdSelector;
  private readonly borderline: BorderlineFinder;

  constructor(
    private readonly settings: Settings,
    selector: SetSelector,
  ) {
    this.ranking = selector.ranking;
    this.selector = new ClassThresholdSelector(settings, selector);
    this.borderline = new BorderlineFinder(settings, selector.ranking);
  }

  make(ticket: Ticket<ClassPrediction>, calibration: ModelView, u: number): PredictionSet {
    const { id, model, body } = ticket;
    const { classes } = body;
    const tempered = this.ranking.row;
    const { thresholds, strata, count, effectiveCount } = this.tableFor(ticket, calibration);
    const sets = thresholds.map(({ values }) => this.selector.select(tempered, values, u));
    if (sets.length > 1) this.nest(sets, tempered);
    // A wrong decision is then a miss of its true class, so that class's alpha bounds how many there are.
    if (sets[0].length !== 1 || sets[0][0] !== this.ranking.columns[0]) {
      ticket.handling = 'undecided';
      ticket.auditRate = 0;
    }

    const described = sets.map((columns, i) => this.describe(columns, i, thresholds[i], classes));
    const { pooled } = calibration;
    for (let i = 0; pooled.window.unlisted > 0 && i < sets.length; i++) {
      // Labels of unknown classes are in no class's window.
      if (pooled.current.statuses[i] === 'unreachable') described[i].status = 'unreachable';
    }
    const [first] = described;
    const set: PredictionSet = {
      id,
      model,
      set: first.set,
      alpha: first.alpha,
      thresholds: first.thresholds,
      warmingClasses: first.warmingClasses,
      calibrationCount: count,
      status: first.status,
      settings: this.settings.record.id,
    };
    if (sets.length > 1) set.more = described.slice(1);
    body.sets = sets;
    this.borderline.find(body, Infinity, thresholds[0].values);
    body.levels = levelsOfMembers(sets, thresholds);
    body.isPerClass = true;
    ticket.profile = profileOfSet(set.set, strata[sets[0][0] ?? 0].current.relativeLevel);
    ticket.effectiveCount = effectiveCount;
    return set;
  }

  strataFor(ticket: Ticket<ClassPrediction>, calibration: ModelView): StratumView[] {
    return this.tableFor(ticket, calibration).strata;
  }

  private tableFor({ model, body, sequence }: Ticket<ClassPrediction>, calibration: ModelView): ClassTable {
    let table = this.tables.get(calibration);
    if (!table?.fits(body)) {
      table = new ClassTable(calibration, model, body, this.settings.missRates.length);
      this.tables.set(calibration, table);
    }
    table.update(calibration.floorAt(sequence - 1));
    return table;
  }

  /** The top class stands in for an empty set, and a stricter alpha's set must then have it too. */
  private nest(sets: number[][], row: Float64Array): void {
    const { missRates } = this.settings;
    for (const [i, { alpha }] of missRates.entries()) {
      const members = new Set(sets.filter((_, other) => missRates[other].alpha >= alpha).flat());
      if (members.size > sets[i].length) sets[i] = likeliestFirst([...members], row);
    }
  }

  private describe(
    columns: number[],
    i: number,
    atAlpha: ColumnThresholds,
    classes: ClassList | undefined,
  ): SetAtAlpha {
    const { missRates, explain } = this.settings;
    const showsAll = explain || atAlpha.values.length <= MOST_THRESHOLDS_SHOWN;
    return {
      alpha: missRates[i].alpha,
      set: nameAll(columns, classes),
      thresholds: showsAll ? { ...atAlpha.byName } : atAlpha.byNameOf(columns),
      warmingClasses: nameAll(atAlpha.state.warming, classes),
      status: atAlpha.state.status,
    };
  }
}

/** Most members of a large set are warming classes at its end. Their level is 0, which need not be stored. */
function levelsOfMembers(sets: number[][], thresholds: ColumnThresholds[]): number[] {
  const all: number[] = [];
  for (const [i, columns] of sets.entries()) {
    const { levels } = thresholds[i];
    let end = columns.length;
    while (i === sets.length - 1 && end > 0 && levels[columns[end - 1]] === 0) end--;
    for (let place = 0; place < end; place++) all.push(levels[columns[place]]);
  }
  return all;
}
