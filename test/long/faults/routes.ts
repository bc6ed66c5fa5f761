/** What the pipeline of `pipeline-service.ts` is to do, which the verdict must know too. */
export const ROUTES = ['even', 'odd'];

/** Neither its prediction nor its label reaches `toSets`. */
export const isDroppedFirst = (id: unknown) => String(id).endsWith('-named');

/** Undefined for a set that goes to neither topic. */
export function routeOf({ id, set = [] }: { id: string; set?: unknown[] }) {
  return id.endsWith('7') ? undefined : ROUTES[set.length % 2];
}
