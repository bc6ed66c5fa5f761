import { expect, test } from 'vitest';
import { runCli } from '../../support/cli.js';

const record = { id: 1, probs: [0.7, 0.3], label: 0 };

test.each(['replay', 'check'])(
  '%s warns of a coverage given as alpha, and of groups that are not there',
  async (command) => {
    const outputOf = async (alpha, input) => {
      const args = [command, '-', '--alpha', alpha, '--by', 'group'];
      const { status, stdout, stderr } = await runCli(args, { input: JSON.stringify(input) });
      expect(status).toBe(0);
      return command === 'check' ? stdout : stderr;
    };
    const warned = await outputOf('0.1,0.9', record);
    expect(warned).toMatch(/^Warning: .* For 90% coverage, use --alpha 0\.1\.$/m);
    expect(warned).toContain('Warning: --by group found no "group"');
    expect(await outputOf('0.5', { ...record, group: 'eu' })).not.toContain('Warning');
  },
);
