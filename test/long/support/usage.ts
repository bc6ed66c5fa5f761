/** What processes and folders use. It reads /proc, so it needs Linux. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const CLOCK_TICKS_PER_SECOND = 100;

/** Memory that is the process's own: the disk cache is a mapped file, which the kernel can drop. */
export function rssAnonMb(pid: number) {
  const kibibytes = /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

export function cpuSeconds(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return (Number(user) + Number(system)) / CLOCK_TICKS_PER_SECOND;
}

export function folderMb(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0) / 1e6;
}
