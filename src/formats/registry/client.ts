import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { ConfigError, messageOf, UnavailableError } from '../../errors.js';
import type { FormatOptions } from '../options.js';

const storedSchema = z.object({
  schema: z.string(),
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
  private readonly headers: Record<string, string> = { accept: 'application/vnd.schemaregistry.v1+json' };

  constructor(
    private readonly url: string,
    { registryUsername, registryPassword = '', registryToken }: FormatOptions,
    private readonly onWait: ((reason: string) => void) | undefined,
  ) {
    if (registryToken) this.headers.authorization = `Bearer ${registryToken}`;
    else if (registryUsername)
      this.headers.authorization = `Basic ${Buffer.from(`${registryUsername}:${registryPassword}`).toString('base64')}`;
  }

  /** A schema after all that it refers to. Undefined if the registry says that it has no such schema. */
  async schemaWithReferences(id: number, signal: AbortSignal): Promise<StoredSchema[] | undefined> {
    const seen = new Set<string>();
    const ordered: StoredSchema[] = [];
    const visit = async (path: string): Promise<boolean> => {
      if (seen.has(path)) return true;
      seen.add(path);
      const stored = await this.getPatiently(path, signal);
      if (!stored) return false;
      for (const { subject, version } of stored.references ?? []) {
        await visit(`subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`);
      }
      ordered.push(stored);
      return true;
    };
    return (await visit(`schemas/ids/${id}`)) ? ordered : undefined;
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

  private async get(path: string, signal: AbortSignal): Promise<StoredSchema | undefined> {
    const response = await fetch(`${this.url.replace(/\/+$/, '')}/${path}`, {
      headers: this.headers,
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    const { status } = response;
    const text = await response.text();
    if (status >= 500 || status === 408 || status === 429) throw new UnavailableError(`status ${status}`);
    if (status === 401 || status === 403) {
      throw new ConfigError(
        `the schema registry at ${this.url} refused the login (status ${status}): ` +
          'check registryUsername and registryPassword, or registryToken',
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
