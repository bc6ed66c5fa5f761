import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { ConfigError, messageOf, UnavailableError } from '../../errors.js';
import { unreadableFile } from '../files/unreadable-file.js';
import type { FormatOptions } from '../options.js';

const storedSchema = z.object({
  schema: z.string(),
  subject: z.string().nullish(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ subject: z.string(), version: z.number() })).nullish(),
});

export type StoredSchema = z.output<typeof storedSchema>;

/** The registry's own codes for a missing subject, version and schema. Any other 404 is a wrong address. */
const notFound = z.object({ error_code: z.literal([40401, 40402, 40403]) });

const TIMEOUT_MS = 10_000;
const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5000;

/** Reads from the REST API of Confluent's Schema Registry. */
export class RegistryClient {
  constructor(
    private readonly url: string,
    private readonly options: FormatOptions,
    private readonly onWait: ((reason: string) => void) | undefined,
  ) {}

  /**
   * A schema after all that it refers to. Undefined if the registry says that it has no such schema. Each schema
   * context numbers its schemas by itself, and `subject` is what lets the registry find the right one.
   */
  async schemaWithReferences(
    id: number | string,
    subject: string | undefined,
    signal: AbortSignal,
  ): Promise<StoredSchema[] | undefined> {
    const seen = new Set<string>();
    const ordered: StoredSchema[] = [];
    const visit = async (path: string, outerContext = ''): Promise<boolean> => {
      if (seen.has(path)) return true;
      seen.add(path);
      const stored = await this.getPatiently(path, signal);
      if (!stored) return false;
      const context = /^:\.[^:]+:/.exec(stored.subject ?? '')?.[0] ?? outerContext;
      for (const { subject: name, version } of stored.references ?? []) {
        const qualified = name.startsWith(':.') ? name : context + name;
        await visit(`subjects/${encodeURIComponent(qualified)}/versions/${version}?deleted=true`, context);
      }
      ordered.push(stored);
      return true;
    };
    const hint = subject === undefined ? '' : `?subject=${encodeURIComponent(subject)}`;
    return (await visit(typeof id === 'number' ? `schemas/ids/${id}${hint}` : `schemas/guids/${id}`))
      ? ordered
      : undefined;
  }

  private async getPatiently(path: string, signal: AbortSignal): Promise<StoredSchema | undefined> {
    for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
      try {
        return await this.get(path, signal);
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof ConfigError) throw error;
        this.onWait?.(
          `the schema registry at ${this.url} is unavailable: ${messageOf((error as Error).cause ?? error)}`,
        );
        await sleep(waitMs, undefined, { signal });
      }
    }
  }

  private async login(): Promise<Record<string, string>> {
    const { registryUsername, registryPassword = '', registryToken, registryTokenFile } = this.options;
    const token = registryTokenFile ? await readToken(registryTokenFile) : registryToken;
    const { registryCluster: cluster, registryIdentityPool: pool } = this.options;
    if (token)
      return {
        authorization: `Bearer ${token}`,
        ...(cluster && { 'target-sr-cluster': cluster }),
        ...(pool && { 'confluent-identity-pool-id': pool }),
      };
    if (!registryUsername) return {};
    return {
      authorization: `Basic ${Buffer.from(`${registryUsername}:${registryPassword}`).toString('base64')}`,
    };
  }

  private async get(path: string, signal: AbortSignal): Promise<StoredSchema | undefined> {
    const { registryTokenFile } = this.options;
    const response = await fetch(`${this.url.replace(/\/+$/, '')}/${path}`, {
      headers: { accept: 'application/vnd.schemaregistry.v1+json', ...(await this.login()) },
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    const { status } = response;
    const text = await response.text();
    if (status >= 500 || status === 408 || status === 429) throw new UnavailableError(`status ${status}`);
    if (status === 401 && registryTokenFile)
      throw new UnavailableError(
        `it refused the token in ${registryTokenFile}, which may be about to rotate`,
      );
    if (status === 401 || status === 403) {
      throw new ConfigError(
        `the schema registry at ${this.url} refused the login (status ${status}): ` +
          'check registryUsername and registryPassword, or registryToken, which on Confluent Cloud needs ' +
          'registryCluster and registryIdentityPool too',
      );
    }
    try {
      if (response.ok) return storedSchema.parse(JSON.parse(text));
      notFound.parse(JSON.parse(text));
      return undefined;
    } catch (cause) {
      throw new ConfigError(
        `${this.url} does not answer like a schema registry (status ${status} for ${path})`,
        { cause },
      );
    }
  }
}

async function readToken(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error) => {
    throw unreadableFile(path, error);
  });
  // `fetch` would quote a bad header, token and all, in its error.
  if (!/^[!-~]*$/.test(text.trim()))
    throw new ConfigError(`${path} must hold one token, as one word of ASCII`);
  return text.trim();
}
