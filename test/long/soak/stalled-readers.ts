import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { generateEvents } from '../../support/traffic.js';
import { BUILT, ROOT } from '../support/instance.js';
import type { Deployment, Rig } from '../support/rig.js';

const FEED_CLIENTS = 20;

/** A subscriber that takes one set and never finishes with it. */
export async function stallSubscriber(rig: Rig, { address, topics }: Deployment) {
  const options = { brokers: [address], topic: topics.sets, groupId: 'stalled', fromBeginning: true };
  const program = `
    import { subscribeToSets } from 'coverset/kafka';
    const handle = () => new Promise(() => console.log('stalled'));
    subscribeToSets({ ...${JSON.stringify(options)}, handle }).subscribe();`;
  const child = rig.adopt(
    spawn(process.execPath, ['--input-type=module', '--eval', program], {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'inherit'],
    }),
  );
  await once(child.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  return child;
}

/** Clients of the dashboard's feed that read its first bytes and no more. */
export async function stallFeed(url: string) {
  const { hostname, host, port } = new URL(url);
  for (let client = 0; client < FEED_CLIENTS; client++) {
    const socket = connect(Number(port), hostname).on('error', () => {});
    socket.write(`GET /api/live HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    const [head] = await once(socket, 'data');
    socket.pause();
    if (!String(head).startsWith('HTTP/1.1 200')) throw new Error(`The feed answered: ${head}`);
  }
}

/** `replay` with endless input, into a pipe that nobody reads. */
export function stallReplay(rig: Rig) {
  const child = rig.adopt(
    spawn(process.execPath, [...BUILT, 'replay', '-'], { cwd: ROOT, stdio: ['pipe', 'pipe', 'inherit'] }),
  );
  const replay = { child, linesTaken: 0 };
  function* lines() {
    for (const event of generateEvents(Infinity)) {
      replay.linesTaken++;
      yield `${JSON.stringify(event)}\n`;
    }
  }
  Readable.from(lines()).pipe(child.stdin.on('error', () => {}));
  return replay;
}
