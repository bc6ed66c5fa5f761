// Runs the commands of docs/kubernetes.md against a real API server on loopback. It has no nodes, so no pod runs.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../scripts/broker/ports.js';
import { waitFor } from './support/waiting.js';

const scratch = mkdtempSync(join(tmpdir(), 'coverset-kubernetes-'));
const [store, peers, api] = [await freePort(), await freePort(), await freePort()];
const token = randomUUID();

function saved(name: string, text: string) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const key = saved('key.pem', String(privateKey.export({ type: 'pkcs1', format: 'pem' })));
const cluster = {
  server: `https://127.0.0.1:${api}`,
  'certificate-authority': join(scratch, 'apiserver.crt'),
};
const KUBECONFIG = saved(
  'kubeconfig',
  JSON.stringify({
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  }),
);

const shell = (script: string) =>
  spawnSync('sh', ['-ec', script], {
    cwd: scratch,
    env: { PATH: process.env.PATH, HOME: scratch, KUBECONFIG },
    encoding: 'utf8',
  });

/** Fails on a warning too. */
function run(script: string) {
  const { status, stdout, stderr } = shell(script);
  assert.deepEqual([status, stderr], [0, '']);
  return stdout;
}

function applyWith(file: string, from: string, to: string) {
  const path = join('config/kubernetes', file);
  const original = readFileSync(path, 'utf8');
  saved(path, original.replace(from, to));
  const { stdout, stderr } = shell('kubectl apply -k config/kubernetes');
  saved(path, original);
  return stdout + stderr;
}

for (const program of ['etcd', 'kube-apiserver', 'kubectl'])
  assert.equal(shell(`command -v ${program}`).status, 0, `${program} is missing: see docs/kubernetes.md.`);
const servers = [
  [
    'etcd',
    `--data-dir=${join(scratch, 'etcd')}`,
    `--listen-client-urls=http://127.0.0.1:${store}`,
    `--advertise-client-urls=http://127.0.0.1:${store}`,
    `--listen-peer-urls=http://127.0.0.1:${peers}`,
  ],
  [
    'kube-apiserver',
    `--etcd-servers=http://127.0.0.1:${store}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${api}`,
    `--cert-dir=${scratch}`,
    `--token-auth-file=${saved('tokens.csv', `${token},test,test,system:masters`)}`,
    '--service-account-issuer=test',
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    '--service-cluster-ip-range=10.0.0.0/24',
  ],
].map(([program, ...args]) => spawn(program, args, { stdio: 'ignore' }));
const ended = Promise.all(servers.map((server) => once(server, 'exit')));

try {
  const isUp = () => shell('kubectl get --raw /readyz && kubectl get namespace default').status === 0;
  assert.ok(await waitFor(isUp, 120_000), 'The API server did not start.');
  run('kubectl label namespace default pod-security.kubernetes.io/warn=restricted');
  cpSync('config/kubernetes', join(scratch, 'config/kubernetes'), { recursive: true });
  console.log(run(/^```sh\n(.*?)^```$/ms.exec(readFileSync('docs/kubernetes.md', 'utf8'))[1]));

  assert.match(
    applyWith('coverset.yaml', 'alpha: 0.1', 'alpha: 0.2'),
    /statefulset.apps\/coverset configured/,
  );
  assert.equal(run('kubectl get statefulset coverset -o jsonpath={.metadata.generation}'), '2');
  // The server would have said so if the manifests had such faults.
  assert.match(applyWith('statefulset.yaml', 'timeoutSeconds', 'timeout'), /unknown field/);
  assert.match(applyWith('statefulset.yaml', 'drop: [ALL]', 'drop: []'), /would violate PodSecurity/);
  console.log(`The manifests are valid for ${/Server Version: (.*)/.exec(run('kubectl version'))[1]}.`);
} finally {
  for (const server of servers) server.kill('SIGKILL');
  await ended;
  rmSync(scratch, { recursive: true, force: true });
}
