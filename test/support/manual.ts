import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The README and the pages under docs/, in a checkout or in an installed package. */
export function pagesOf(root: string): string[] {
  const names = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
  return [join(root, 'README.md'), ...names.map((name) => join(root, 'docs', name))];
}

/** A page's fenced blocks. A `text` block right after one is what it prints. */
export function blocksOf(page: string) {
  const blocks = readFileSync(page, 'utf8').matchAll(
    /^```([\w ]*)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?/gms,
  );
  return [...blocks].map(([, kind, code, output], at) => ({ page, number: at + 1, kind, code, output }));
}

export const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^```.*?^```$/gms, '');

/** GitHub's anchors: a heading in lower case, without punctuation, and with hyphens for spaces. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

/** The relative links of a page that name a missing file or heading. */
export function brokenLinks(page: string): string[] {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  return links.filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
}
