import { ConfigError } from '../../errors.js';
import type { Cluster } from './cluster.js';
import { explaining, RebalancedError, retry } from './failures.js';
import { type JoinedMember, topicsOf } from './group-protocol.js';
import type { MembershipOptions } from './types.js';

interface Described {
  groups: { state: string; members: JoinedMember[] }[];
}

const listed = (topics: readonly string[]): string =>
  topics
    .map((topic) => `"${topic}"`)
    .sort()
    .join(', ');

/** Throws what the group would answer a newcomer with other topics, without disturbing it. */
export async function checkGroup(cluster: Cluster, options: MembershipOptions): Promise<void> {
  const theirs = await explaining(`join group "${options.groupId}"`, topicsOfGroup(cluster, options.groupId));
  if (theirs !== '' && theirs !== listed([...new Set(options.topics)])) throw refusal(options, theirs);
}

/** Words a group's refusal of a newcomer, with the topics of both. */
export async function explainOtherTopics(cluster: Cluster, options: MembershipOptions): Promise<ConfigError> {
  const theirs = await retry(() => topicsOfGroup(cluster, options.groupId)).catch(() => '');
  return refusal(options, theirs || 'other topics');
}

/** Empty if it has no members. */
async function topicsOfGroup(cluster: Cluster, groupId: string): Promise<string> {
  const { groups } = await cluster.askCoordinator({ kind: 'group', id: groupId }, (connection) =>
    connection.request<Described>('DescribeGroups', { groupIds: [groupId] }),
  );
  const [{ state, members }] = groups;
  // Only a stable group tells its topics.
  if (members.length > 0 && state !== 'Stable') throw new RebalancedError('The group is rebalancing.');
  return listed(topicsOf(members));
}

function refusal(
  { groupId, topics, otherTopicsAdvice = 'Use another group.' }: MembershipOptions,
  theirs: string,
): ConfigError {
  return new ConfigError(
    `Group "${groupId}" has live members that read ${theirs}, so it cannot take one that reads ${listed(topics)}. ${otherTopicsAdvice}`,
  );
}
