import { join } from 'node:path';
import { cliOf, DIST } from '../harness/built.js';
import { compiledSide } from '../harness/compile.js';
import { node, SideProcess } from '../harness/processes.js';
import { python } from '../harness/python.js';

/** Where a service reads and writes. */
export interface Wiring {
  broker: string;
  appId: string;
  predictionsTopic: string;
  labelsTopic: string;
  setsTopic: string;
  stateDir: string;
  partitions: number;
  /** Coverset's flags for the encoding. The peers know only JSON and `--packed`. */
  flags: string[];
}

export interface Service {
  processes: SideProcess[];
  /** The consumer group whose offsets show how far the inputs are answered. */
  groupId: string;
  /** Its offsets follow its work by seconds, so the sets topic shows how far it is. */
  commitsLate?: boolean;
  isReady(): Promise<boolean>;
  /** How many labels are joined and committed. Absent if it joins none. */
  joined?(): Promise<number>;
  /** How many predictions have their sets on the topic, and are kept for their labels. */
  kept?(): Promise<number>;
}

export interface KafkaSide {
  name: string;
  start(wiring: Wiring): Service;
}

export function urlOf({ stderr }: SideProcess): string | undefined {
  return /dashboard is at (http:\/\/[\d.:]+)/.exec(stderr)?.[1];
}

/** Instances of the service, which say how far they are over HTTP. */
function monitored(processes: SideProcess[], appId: string): Service {
  const urls: (string | undefined)[] = [];
  async function get(instance: number, path: string): Promise<Response | undefined> {
    urls[instance] ??= urlOf(processes[instance]);
    const response = urls[instance] ? await fetch(`${urls[instance]}${path}`) : undefined;
    return response?.ok ? response : undefined;
  }
  async function count(field: string): Promise<number> {
    const summary = (await (await get(0, '/api/summary'))?.json()) as Record<string, number> | undefined;
    return summary?.[field] ?? 0;
  }
  return {
    processes,
    groupId: `${appId}-predict`,
    isReady: async () => (await Promise.all(processes.map((_, at) => get(at, '/readyz')))).every(Boolean),
    joined: () => count('labelled'),
    kept: () => count('predictions'),
  };
}

export function coverset(instances = 1, dist = DIST, env: NodeJS.ProcessEnv = {}): KafkaSide {
  function start({
    broker,
    appId,
    predictionsTopic,
    labelsTopic,
    setsTopic,
    stateDir,
    flags,
  }: Wiring): Service {
    const processes = Array.from(
      { length: instances },
      (_, instance) =>
        new SideProcess({
          ...node(
            ...[cliOf(dist), 'run', '--brokers', broker, '--app-id', appId, '--port', '0'],
            ...[
              '--predictions-topic',
              predictionsTopic,
              '--labels-topic',
              labelsTopic,
              '--sets-topic',
              setsTopic,
            ],
            ...['--state-dir', join(stateDir, String(instance)), ...flags],
          ),
          env: { ...process.env, ...env },
        }),
    );
    return monitored(processes, appId);
  }
  return { name: 'Coverset', start };
}

export function quixStreams(commitIntervalSeconds: number): KafkaSide {
  function start(wiring: Wiring): Service {
    const side = new SideProcess(
      python('quix_service.py', JSON.stringify({ ...wiring, commitIntervalSeconds })),
    );
    let joined = 0;
    side.lines.on('line', (line) => {
      joined = Number(line);
    });
    return {
      processes: [side],
      groupId: wiring.appId,
      isReady: async () => true,
      joined: async () => joined,
    };
  }
  return { name: `Quix Streams, committing every ${commitIntervalSeconds} s`, start };
}

function program(name: string, file: string, { commitsLate = false } = {}): KafkaSide {
  return {
    name,
    start: (wiring) => ({
      processes: [new SideProcess(compiledSide(wiring.stateDir, file)(JSON.stringify(wiring)))],
      groupId: wiring.appId,
      commitsLate,
      isReady: async () => true,
    }),
  };
}

export const KAFKAJS_ONLY = program('kafkajs alone', 'kafkajs-only');
export const OPERATORS = program('`fromKafka` to `toKafka`', 'kafka-operators', { commitsLate: true });

export function pipeline(name: string, ...flags: string[]): KafkaSide {
  const { start } = program(name, 'kafka-pipeline');
  return {
    name,
    start: (wiring) =>
      monitored(start({ ...wiring, flags: [...wiring.flags, ...flags] }).processes, wiring.appId),
  };
}
