import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WarmStart } from '../../../src/calibrate/warm-start.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { describeWithOwnBroker, uniqueName } from '../../support/broker.js';
import { PASSWORD, startSecureBroker } from '../../support/broker-secure.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { makeEvents } from '../../support/traffic.js';
import { plainAdmin } from '../client/helpers.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

/** Operation, kind of resource, and name. "own" is all that begins with the app id and a hyphen. */
const ACLS = [
  'READ TOPIC predictions',
  'READ TOPIC labels',
  'WRITE TOPIC sets',
  'CREATE TOPIC sets',
  'READ TOPIC own',
  'WRITE TOPIC own',
  'CREATE TOPIC own',
  'DELETE TOPIC own',
  'READ GROUP own',
  'WRITE TRANSACTIONAL_ID own',
];

describeWithOwnBroker('the service, as a user with few rights', () => {
  let secure: Awaited<ReturnType<typeof startSecureBroker>>;
  beforeAll(async () => {
    secure = await startSecureBroker();
  });
  afterAll(() => secure?.remove());

  async function deployWith(acls: string[]) {
    const deployment = await newDeployment({ predictions: 1, labels: 1, brokers: [secure.plainAddress] });
    const { predictionsTopic: predictions, labelsTopic: labels, setsTopic: sets } = deployment;
    const appId = uniqueName('guest');
    const acl = acls.map((line) => {
      const [operation, resource, name] = line.split(' ');
      return {
        principal: 'User:guest',
        host: '*',
        permissionType: AclPermissionTypes.ALLOW,
        operation: AclOperationTypes[operation],
        resourceType: AclResourceTypes[resource],
        resourceName: { predictions, labels, sets, own: `${appId}-` }[name],
        resourcePatternType: name === 'own' ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
      };
    });
    await (await plainAdmin([secure.plainAddress])).createAcls({ acl });
    // The broker applies its metadata log in order, so once this topic is there, so are the ACLs.
    await deployment.client.createTopics([{ topic: uniqueName('later'), partitions: 1, config: {} }]);
    await deployment.sendPredictions([
      ...makeEvents(50),
      'malformed',
      { id: 'x', probs: [1, 0, 0, 0, 0], label: 'cat' },
    ]);
    const warmStart = new WarmStart(resolveSettings({}));
    for (const row of makeEvents(50, { prefix: 'held' })) warmStart.add(row);
    const options = {
      appId,
      joinPartitions: 1,
      // Keeps the join busy, as it trims only when it has work.
      labelHorizon: '10s',
      brokers: [secure.saslAddress],
      tlsCaFile: secure.file('server.crt'),
      saslMechanism: 'plain',
      saslUsername: 'guest',
      saslPassword: PASSWORD,
    };
    const startAsAdmin = () => deployment.start({ appId, joinPartitions: 1, alpha: 0.3 });
    return { ...deployment, appId, start: () => deployment.start(options, { warmStart }), startAsAdmin };
  }

  const allBut = (missing: string) => ACLS.filter((acl) => acl !== missing);

  test('does all its work with the listed ACLs, and only warns if it may not trim', async () => {
    const [full, untrimmed] = [await deployWith(ACLS), await deployWith(allBut('DELETE TOPIC own'))];
    const [service] = await Promise.all([full.start(), untrimmed.start()]);
    await expect.poll(() => service.summary(), PATIENTLY).toMatchObject({ labelled: 50, refused: 2 });
    const trimmedTo = async () => (await full.client.offsetRanges(`${full.appId}-waiting`))[0].low;
    await expect.poll(trimmedTo, PATIENTLY).toBeGreaterThan(0);
    expect(await full.readJson(`${full.appId}-coverage`)).not.toEqual([]);
    await service.stop();

    const refusalsOf = ({ logs }) => logs.filter(({ message }) => message.includes('ACL'));
    expect(refusalsOf(full)).toEqual([]);
    await expect.poll(() => refusalsOf(untrimmed)[0]?.message, PATIENTLY).toMatch('delete old records');
  });

  test('changes no option of a running deployment if it may not write sets', async () => {
    const deployment = await deployWith([...allBut('WRITE TOPIC sets'), 'DESCRIBE TOPIC sets']);
    const running = await deployment.startAsAdmin();
    await expect.poll(() => running.summary()?.predictions, PATIENTLY).toBeGreaterThanOrEqual(50);
    await expect(deployment.start().then(({ done }) => done)).rejects.toThrow(
      `write to topic "${deployment.setsTopic}": an ACL on the topic is missing`,
    );
    expect(await deployment.readJson(`${deployment.appId}-settings`)).toHaveLength(1);
    expect(running.summary().alpha).toBe(0.3);
  });

  test.each(allBut('DELETE TOPIC own'))('stops, and says why, without %s', async (missing) => {
    const deployment = await deployWith(allBut(missing));
    const resource = missing.split(' ')[1].toLowerCase().replace('_', ' ');
    await expect(deployment.start().then(({ done }) => done)).rejects.toThrow(
      `an ACL on the ${resource} is missing`,
    );
  });
});
