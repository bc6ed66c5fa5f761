import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { UnavailableError } from '../../src/errors.js';

export const KAFKA_VERSION = '4.1.0';

const OLDEST_JAVA = 17;
const COPY_JARS = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>coverset</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${KAFKA_VERSION}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`;

export const run = promisify(execFile);

/** Resolves to Kafka's class path. Maven fetches the jars into the user's cache the first time. */
export async function installKafka(): Promise<string> {
  await requireJava();
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'coverset');
  const jars = join(cache, `kafka-${KAFKA_VERSION}`);
  if (!existsSync(jars)) await download(cache, jars);
  return join(jars, '*');
}

async function requireJava(): Promise<void> {
  const found = await run('java', ['--version']).catch(() => undefined);
  const version = Number(found?.stdout.match(/^\S+ (\d+)/m)?.[1]);
  if (version >= OLDEST_JAVA) return;
  throw new UnavailableError(
    `Kafka needs Java ${OLDEST_JAVA} or later, and ${version ? `Java ${version}` : 'none'} is on the PATH. ` +
      'Install it with "apt-get install default-jre-headless" or "brew install openjdk".',
  );
}

async function download(cache: string, jars: string): Promise<void> {
  await mkdir(cache, { recursive: true });
  const staging = await mkdtemp(join(cache, 'download-'));
  try {
    await writeFile(join(staging, 'pom.xml'), POM);
    console.error(`Fetching Apache Kafka ${KAFKA_VERSION} with Maven, once, into ${jars}`);
    await run('mvn', ['--quiet', '--batch-mode', COPY_JARS, '-DoutputDirectory=jars'], { cwd: staging });
    // Moved whole, so that an interrupted download is never taken for a finished one.
    await rename(join(staging, 'jars'), jars);
  } catch (error) {
    const anotherRunFinishedFirst = existsSync(jars);
    if (anotherRunFinishedFirst) return;
    const { code, stdout, message } = error as NodeJS.ErrnoException & { stdout?: string };
    throw new UnavailableError(
      code === 'ENOENT'
        ? 'Maven fetches Kafka, and mvn is not on the PATH. Install it with "apt-get install maven" or "brew install maven".'
        : `Maven could not fetch Kafka:\n${stdout || message}`,
    );
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
