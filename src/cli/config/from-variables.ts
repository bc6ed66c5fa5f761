import { VARIABLE_PREFIX } from './option-spec.js';
import type { Setting } from './setting.js';

export const CONFIG_VARIABLE = `${VARIABLE_PREFIX}CONFIG`;

/** Kubernetes sets these in every pod for each service whose name starts with "coverset". */
function isServiceLink(name: string, value: string): boolean {
  return (
    /_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?$/.test(name) ||
    (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value))
  );
}

/** An empty variable counts as unset, since that is what Compose passes for one. */
export function settingsFromVariables(variables: NodeJS.ProcessEnv): Setting[] {
  return Object.entries(variables).flatMap(([name, value]): Setting[] =>
    value && name.startsWith(VARIABLE_PREFIX) && name !== CONFIG_VARIABLE && !isServiceLink(name, value)
      ? [{ name: name.slice(VARIABLE_PREFIX.length), value, place: name, source: 'variable' }]
      : [],
  );
}
