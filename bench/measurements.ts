import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';

const PAGE = new URL('../docs/measurements.md', import.meta.url);

export interface Measurement {
  /** Such as `Speed: kafka`. The part before the colon is the heading of the method. */
  heading: string;
  /** What measures it again. */
  command: string;
  /** Markdown, with no heading above the third level. */
  body: string;
  /** Not so for a run at reduced sizes, or of some inputs only. */
  isWhole: boolean;
}

/** Puts a whole run's figures in docs/measurements.md. `RECORD=1` does so for any run, and `RECORD=0` for none. */
export function record({ heading, command, body, isWhole }: Measurement): void {
  if (process.env.RECORD ? process.env.RECORD === '0' : !isWhole) return;
  if (body.trim() === '') return;
  const commit = execFileSync('git', ['rev-parse', '--short', 'HEAD'], { encoding: 'utf8' }).trim();
  const machine = `${cpus()[0].model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const source = `\`${command}\` at commit ${commit}. ${machine}, Node ${process.versions.node}.`;
  const text = `${source}\n\n${body.trim()}`.replace(/\n{3,}/g, '\n\n');
  writeFileSync(PAGE, withSection(readFileSync(PAGE, 'utf8'), heading, text));
}

/** Replaces the section of that heading. A new one goes after the others of its method. */
export function withSection(page: string, heading: string, text: string): string {
  const sections = page.split(/^(?=## )/m).map((section) => section.trimEnd());
  const headings = sections.map((section) => section.split('\n', 1)[0].slice('## '.length));
  const methods = headings.map((each) => each.split(':')[0]);
  const section = `## ${heading}\n\n${text}`;
  if (headings.includes(heading)) sections[headings.indexOf(heading)] = section;
  else sections.splice(methods.lastIndexOf(heading.split(':')[0]) + 1 || sections.length, 0, section);
  return `${sections.join('\n\n')}\n`;
}
