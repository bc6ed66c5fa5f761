import {
  type ActedOn,
  type AlphaBrief,
  type AlphaDetail,
  type BreakdownFigures,
  type ErrorFigures,
  type Judged,
  type ModelSummary,
  supportedCoverage,
} from '../../../src/records/summary.js';
import { mean, sum } from '../simulate.js';
import type { Answered, NumberAnswer, Played, TaggedAnswer } from './play.js';
import { isTopClass } from './scenario.js';

/** One figure of a summary, beside an independent count of the written sets. */
export interface Claim {
  /** What kind of figure it is. */
  kind: string;
  model?: string;
  /** Null where only its interval is shown. */
  shown: number | null;
  truth: number;
  interval?: { low: number; high: number };
}

type Period = 'total' | 'recent';
type SetOf = (event: Answered) => readonly (string | number)[];

const SIZES: [name: string, largest: number][] = [
  ['0-1', 1],
  ['2-3', 3],
  ['4-10', 10],
];
const shareOf = (events: Answered[], test: (event: Answered) => boolean): number =>
  mean(events.map((event) => Number(test(event))));
const firstSet: SetOf = ({ answer }) => answer.set;
const isDecided = ({ answer }: Answered): boolean => answer.decision != null;
const isWouldBe = (event: Answered): boolean => isDecided(event) || event.answer.undecided === 'audit';

/** Every figure that the summary does not withhold. */
export function claimsOf({ summary, answers, tagged, numbers, isDoubted }: Played): Claim[] {
  const claims: Claim[] = summary.models.flatMap((model) =>
    (model.task === 'multi-label'
      ? tagClaims(model, tagged)
      : model.task === 'regression'
        ? numberClaims(model, numbers)
        : modelClaims(model, answers.get(model.model) as Answered[], isDoubted)
    ).map((claim) => ({
      ...claim,
      model: model.model,
    })),
  );
  const all = [...answers.values()].flat();
  // Widths are never averaged with the sizes of sets.
  if (numbers.length === 0)
    claims.push({
      kind: 'overall size',
      shown: summary.meanSetSize,
      truth: mean([...all, ...tagged].map(({ answer }) => answer.set.length)),
    });
  const cover = summary.models.find(({ task }) => task === 'multi-label')?.settings?.cover;
  const covered = all.map((event) => Number(firstSet(event).includes(event.label)));
  const keptTags = tagged.flatMap(({ label, answer }) => keptBy(answer.set, label, cover));
  claims.push({
    kind: 'overall coverage',
    shown: summary.coverage,
    truth: mean([...covered, ...keptTags, ...numbers.map((event) => Number(missOf(event, 0) === 0))]),
  });
  for (const side of summary.comparisons.flatMap(({ models }) => models)) {
    const events = answers.get(side.model) as Answered[];
    claims.push(...setClaims('comparison', { ...side, labelled: 0, weight: 0 }, events, firstSet));
    claims.push({ kind: 'comparison decided', shown: side.decidedShare, truth: shareOf(events, isWouldBe) });
    claims.push(...errorClaims('comparison', side.decisionError, events.filter(isWouldBe), isTopClass));
  }
  return claims;
}

function modelClaims(model: ModelSummary, events: Answered[], isDoubted: Played['isDoubted']): Claim[] {
  const trusted = events.filter((_, event) => !isDoubted(model.model, event));
  const due = trusted.slice(0, trusted.length - model.awaited);
  const periods = { total: due, recent: due.slice(-(model.recent?.predictions ?? 0)) };
  const atAlphas = [model, ...model.more].flatMap((brief: AlphaBrief, at) => {
    const setOf: SetOf = at === 0 ? firstSet : ({ answer }) => answer.more?.[at - 1].set ?? [];
    return [
      ...setClaims('total', brief.total, periods.total, setOf),
      ...setClaims('recent', brief.recent, periods.recent, setOf),
      ...detailClaims(at === 0 ? model : model.otherAlphas[at - 1], due, setOf),
    ];
  });
  const acted = (
    kind: string,
    figures: ActedOn | null,
    isActedOn: typeof isDecided,
    isRight: typeof isDecided,
  ): Claim[] =>
    figures === null
      ? []
      : [
          { kind: `${kind} share`, shown: figures.share, truth: shareOf(events, isActedOn) },
          {
            kind: `${kind} recent share`,
            shown: figures.recentShare,
            truth: shareOf(periods.recent, isActedOn),
          },
          ...(['total', 'recent'] as Period[]).flatMap((period) =>
            errorClaims(`${kind} ${period}`, figures[period], periods[period].filter(isActedOn), isRight),
          ),
        ];
  return [
    ...atAlphas,
    ...acted(
      'single',
      model.singleClass,
      ({ answer }) => answer.set.length === 1,
      ({ answer, label }) => answer.set[0] === label,
    ),
    ...acted('decision', model.decisions, isDecided, isTopClass),
  ];
}

/** -1 if the label is below the interval of the alpha at this place, and 1 if it is above. */
function missOf({ answer, label }: NumberAnswer, at: number): number {
  const [low, high] = (answer.more?.[at - 1] ?? answer).interval;
  return Number(label > (high ?? Infinity)) - Number(label < (low ?? -Infinity));
}

function numberClaims(model: ModelSummary, events: NumberAnswer[]): Claim[] {
  const due = events.slice(0, events.length - model.awaited);
  const claims = [model, ...model.more].flatMap((brief: AlphaBrief, at) => {
    const claim = (kind: string, judged: Judged | null, own: NumberAnswer[]): Claim[] => {
      if (!judged || judged.high - judged.low === 1 || own.length === 0) return [];
      const shown = supportedCoverage(judged);
      const widths = own.flatMap(({ answer }) => {
        const [low, high] = (answer.more?.[at - 1] ?? answer).interval;
        return low === null || high === null ? [] : high - low;
      });
      const truth = mean(own.map((event) => Number(missOf(event, at) === 0)));
      return [
        { kind: `numbers ${kind} coverage`, shown, truth, interval: judged },
        {
          kind: `numbers ${kind} width`,
          shown: shown === null ? null : judged.meanSetSize,
          truth: mean(widths) || 0,
        },
      ];
    };
    return [
      ...claim('total', brief.total, due),
      ...claim('recent', brief.recent, due.slice(-(model.recent?.predictions ?? 0))),
      ...(model.otherAlphas[at - 1] ?? model).byGroup.flatMap(({ name, total }) =>
        claim(
          'row',
          total,
          due.filter(({ group }) => group === name),
        ),
      ),
    ];
  });
  const shareAt = (side: number): number => mean(due.map((event) => Number(missOf(event, 0) === side)));
  return [
    ...claims,
    { kind: 'numbers missed below', shown: model.misses?.below ?? null, truth: shareAt(-1) },
    { kind: 'numbers missed above', shown: model.misses?.above ?? null, truth: shareAt(1) },
  ];
}

type Tags = readonly (string | number)[];

/** The share of some tags that are among others. An empty list has none. */
const sharesIn = (others: Tags, tags: Tags): number[] =>
  tags.length > 0 ? [mean(tags.map((tag) => Number(others.includes(tag))))] : [];
const keptBy = (set: Tags, label: Tags, cover: string | undefined): number[] =>
  sharesIn(set, label).map((recall) => (cover === 'all' ? Math.floor(recall) : recall));

function tagClaims(model: ModelSummary, events: TaggedAnswer[]): Claim[] {
  const due = events.slice(0, events.length - model.awaited);
  const periods = { total: due, recent: due.slice(-(model.recent?.predictions ?? 0)) };
  return [model, ...model.more].flatMap((brief: AlphaBrief, at) => {
    const claim = (
      kind: string,
      judged: Judged | null | undefined,
      period: Period,
      valuesOf: (set: Tags, label: Tags) => number[],
    ): Claim[] => {
      const values = periods[period].flatMap(({ answer, label }) =>
        valuesOf((answer.more?.[at - 1] ?? answer).set, label),
      );
      if (!judged || judged.high - judged.low === 1 || values.length === 0) return [];
      return [
        {
          kind: `tags ${period} ${kind}`,
          shown: supportedCoverage(judged),
          truth: mean(values),
          interval: judged,
        },
      ];
    };
    const overall = (['total', 'recent'] as Period[]).flatMap((period) => [
      ...claim('coverage', brief[period], period, (set, label) => keptBy(set, label, model.settings?.cover)),
      ...claim('recall', brief.recall?.[period], period, sharesIn),
      ...claim('precision', brief.precision?.[period], period, (set, label) => sharesIn(label, set)),
    ]);
    const rows = (model.otherAlphas[at - 1] ?? model).byClass.flatMap(({ name, total, precision }) => {
      const only = (tags: Tags): Tags => tags.filter((tag) => String(tag) === name);
      return [
        ...claim('row recall', total, 'total', (set, label) => sharesIn(set, only(label))),
        ...claim('row precision', precision?.total, 'total', (set, label) => sharesIn(label, only(set))),
      ];
    });
    return [...overall, ...rows];
  });
}

function detailClaims(detail: AlphaDetail, events: Answered[], setOf: SetOf): Claim[] {
  if (detail.withheld !== null) return [];
  const tables: [BreakdownFigures[], (event: Answered) => string | undefined][] = [
    [detail.byClass, ({ label }) => String(label)],
    [detail.byGroup, ({ group }) => group],
    [detail.bySetSize, (event) => SIZES.find(([, largest]) => setOf(event).length <= largest)?.[0]],
  ];
  const claims = tables.flatMap(([rows, nameOf]) =>
    rows.flatMap(({ name, total, recent }) => {
      const own = events.filter((event) => nameOf(event) === name);
      if (total.high - total.low === 1) return [];
      // Only where all have labels does their number say how far back a row's recent ones reach.
      const latest =
        total.labelled === own.length
          ? setClaims('row recent', recent, own.slice(-recent.labelled), setOf)
          : [];
      return [...setClaims('row total', total, own, setOf), ...latest];
    }),
  );
  const { history } = detail;
  if (sum(history.map(({ labelled }) => labelled)) !== events.length) return claims;
  const shown = sum(history.map(({ coverage, labelled }) => coverage * labelled)) / events.length;
  return [...claims, { kind: 'history', shown, truth: coverageOf(events, setOf) }];
}

function setClaims(kind: string, judged: Judged | null, events: Answered[], setOf: SetOf): Claim[] {
  if (!judged || events.length === 0) return [];
  const shown = supportedCoverage(judged);
  const size = mean(events.map((event) => setOf(event).length));
  return [
    { kind: `${kind} coverage`, shown, truth: coverageOf(events, setOf), interval: judged },
    { kind: `${kind} size`, shown: shown === null ? null : judged.meanSetSize, truth: size },
  ];
}

function errorClaims(
  kind: string,
  figures: ErrorFigures | null,
  events: Answered[],
  isRight: (event: Answered) => boolean,
): Claim[] {
  if (!figures || events.length === 0) return [];
  return [
    { kind: `${kind} error`, shown: figures.error, truth: 1 - shareOf(events, isRight), interval: figures },
  ];
}

function coverageOf(events: Answered[], setOf: SetOf): number {
  return shareOf(events, (event) => setOf(event).includes(event.label));
}

export function holds({ truth, interval }: Claim): boolean {
  return !interval || (interval.low - 1e-9 <= truth && truth <= interval.high + 1e-9);
}

export function isExact({ shown, truth }: Claim): boolean {
  return shown !== null && Math.abs(shown - truth) < 1e-9;
}
