// The "current details" of each workflow, for whoever has only Temporal's web UI.
import { condition, setCurrentDetails } from '@temporalio/workflow';
import { type Account, countFate, FATES } from '../../model/account.js';
import { describeTally } from '../../model/capacity.js';
import { memberAddress, membersAddress } from '../../model/keys.js';
import { describeProblem, type Failure } from '../../model/problem.js';
import { formatDuration } from '../../model/profile.js';
import type { BlockProgress, OperationProgress, StackState, Wait } from '../../model/protocol.js';
import type { BlockRecord, Member } from '../../model/record.js';
import { summarise } from '../../model/stack-state.js';
import { abridged, plural, timestamp } from '../../model/words.js';
import { escaped, table } from './markdown.js';

export function showDetails(paragraphs: string[]): void {
  setCurrentDetails(paragraphs.filter(Boolean).join('\n\n'));
}

/**
 * Temporal looks at a condition after everything that happens to a workflow, so one that does not hold is a hook.
 *
 * @returns A function that ends this, with the last details.
 */
export function keepDetailsCurrent(paragraphs: () => string[]): (last: string[]) => void {
  let isOver = false;
  void condition(() => {
    if (!isOver) showDetails(paragraphs());
    return isOver;
  });
  return (last) => {
    isOver = true;
    showDetails(last);
  };
}

function reasonOf(wait: Wait | undefined): string {
  return wait ? describeProblem(wait) : '';
}

/** A workflow's clock stands still between its events, so the time itself is given too. */
function timeLeft(until: number | undefined): string {
  return until === undefined ? '' : `${formatDuration(until - Date.now())}, until ${timestamp(until)}`;
}

export function idsIn({ members }: BlockRecord): string {
  const ids = members.each.slice(0, 2).map(({ id }) => String(id));
  return members.each.length > ids.length
    ? `${ids.join(', ')} and ${members.each.length - ids.length} more`
    : ids.join(', ');
}

function failureLines(failure: Failure | undefined): string[] {
  return failure ? [escaped(`${failure.address ? `${failure.address}: ` : ''}${failure.message}`, 600)] : [];
}

function optionLines({ address, options = [] }: BlockProgress): string[] {
  return options.slice(0, 10).map((tally) => `- ${escaped(`${address}: ${describeTally(tally)}`)}`);
}

export function accountDetails(account: Account): string[] {
  const { operation, outcome, failure, attention, shortfalls, entries } = account;
  const totals = FATES.map((fate) => `${countFate(account, fate)} ${fate}`).join(', ');
  return [
    `**The ${operation} ended as ${outcome}**: ${totals}.`,
    ...failureLines(failure),
    ...attention.slice(0, 5).map((item) => `**Attention:** ${escaped(item, 400)}`),
    ...shortfalls
      .slice(0, 5)
      .map(({ address, keys, reason }) => escaped(`${address} is short by ${keys.length}: ${reason}`)),
    ...table(['Fate', 'Members', 'IDs', 'Reason'], entries, ({ fate, address, members, reason }) => [
      fate,
      membersAddress(
        address,
        members.map(({ key }) => key),
      ),
      abridged(
        members.flatMap(({ id }) => id ?? []),
        2,
      ),
      reason,
    ]),
  ];
}

export function operationDetails(
  { phase, deadlineAt, wait, blocks, active }: OperationProgress,
  failure: Failure | undefined,
  idsOf: (address: string) => string,
): string[] {
  const running = new Set(active);
  const isActive = ({ address }: BlockProgress): boolean => running.has(address);
  const ordered = [...blocks.filter(isActive), ...blocks.filter((block) => !isActive(block))];
  const row = (block: BlockProgress): string[] => [
    block.address,
    block.state === 'pending' && isActive(block) ? 'under way' : block.state,
    `${block.finished}/${block.wanted}`,
    idsOf(block.address),
    reasonOf(block.wait),
    timeLeft(block.until),
  ];
  return [
    `**${phase[0]?.toUpperCase()}${phase.slice(1)}.** ${deadlineAt ? `Time left: ${timeLeft(deadlineAt)}.` : ''} ${escaped(reasonOf(wait))}`,
    ...failureLines(failure),
    ...table(['Block', 'State', 'Done', 'IDs', 'Waiting for', 'Time left'], ordered, row),
    ordered.flatMap(optionLines).slice(0, 20).join('\n'),
    phase === 'undoing'
      ? 'It is cleaning up. Let it finish.'
      : 'To stop it, use **Request Cancellation**, which cleans up. Terminate does not.',
  ];
}

export function resourceDetails(progress: BlockProgress, members: ReadonlyMap<string, Member>): string[] {
  const { address, state, finished, wanted, wait, until } = progress;
  const stateOf = ({ stray, unfinished }: Member): string =>
    stray ? `to be deleted: ${stray}` : unfinished ? 'unfinished' : 'ready';
  const first: Member[] = [];
  for (const member of members.values()) if (first.push(member) === 20) break;
  return [
    `**${escaped(address)}**: ${state}, ${finished} of ${wanted} done.${until ? ` Time left: ${timeLeft(until)}.` : ''}`,
    escaped(reasonOf(wait), 400),
    optionLines(progress).join('\n'),
    ...table(['Member', 'ID', 'State'], first, (member) => [
      memberAddress(address, member.key),
      member.id,
      stateOf(member),
    ]),
    members.size > first.length ? `And ${members.size - first.length} more.` : '',
  ];
}

export function stackDetails(state: StackState): string[] {
  const { name, status, region, resources, unresolved, expiresAt } = summarise(state);
  const { running, record, accounts } = state;
  const [last] = accounts;
  return [
    `**${escaped(name)}** is ${status}${region ? `, in ${region}` : ''}: ${plural(resources, 'resource')}, ${unresolved} unresolved.`,
    expiresAt ? `It destroys itself at ${timestamp(expiresAt)}.` : '',
    running ? `Its ${running.operation} runs in the child workflow.` : '',
    ...table(['Block', 'Members', 'IDs'], Object.entries(record.blocks), ([address, block]) => [
      address,
      String(block.members.each.length),
      idsIn(block),
    ]),
    ...(last && !running && last.outcome !== 'succeeded'
      ? accountDetails({ ...last, entries: last.entries.slice(0, 10) })
      : []),
  ];
}
