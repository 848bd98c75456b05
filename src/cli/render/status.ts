import type { StackStatus } from '../../client/status.js';
import { formatDuration } from '../../model/profile.js';
import type { StackSummary } from '../../model/protocol.js';
import { plural, timestamp } from '../../model/words.js';
import type { Line } from '../terminal.js';
import { describeFailure, entryRow, renderCapacity } from './account.js';
import { placeName, table } from './text.js';

export function renderStatus(status: StackStatus): Line[] {
  const { name, region, account, running, last, inventory, openIntents, swept, expiresAt } = status;
  const section = (title: string, rows: string[][]): Line[] =>
    rows.length > 0 ? ['', { text: title, tone: 'bold' }, ...table(rows)] : [];
  return [
    { text: `${name}: ${status.status}${region ? `, in ${placeName({ region, account })}` : ''}`, tone: 'bold' },
    ...(running ? [`Running: ${running.operation} ${running.requestId}, since ${timestamp(running.acceptedAt)}`] : []),
    ...(last ? [`Last: ${last.operation} ${last.requestId}, ${last.outcome} at ${timestamp(last.endedAt)}`] : []),
    ...(last?.failure ? [`  ${describeFailure(last.failure)}`] : []),
    ...(last ? renderCapacity(last) : []),
    ...(status.status === 'needs-attention'
      ? [...(last?.attention ?? []), ...status.attention].map((item): Line => ({ text: `  ${item}`, tone: 'red' }))
      : []),
    ...(expiresAt ? [`Destroys itself at ${timestamp(expiresAt)}`] : []),
    ...section(
      plural(inventory.length, 'resource'),
      inventory.map(({ address, id, state, option }) => [
        address,
        id,
        state,
        option ? `option ${option.number}, ${option.label}` : '',
      ]),
    ),
    ...section(
      'Unresolved',
      openIntents.map(({ address, attempt, sentAt }) => [address, `attempt ${attempt}`, `sent ${timestamp(sentAt)}`]),
    ),
    ...section(
      'Settled by sweeps since',
      swept.map((entry) => entryRow(entry)),
    ),
  ];
}

export function renderList(stacks: StackSummary[]): Line[] {
  if (stacks.length === 0) return ['There are no stacks.'];
  const rows = stacks.map(({ name, status, region = '', resources, unresolved, expiresAt }) => [
    name,
    status,
    region,
    String(resources),
    String(unresolved),
    expiresAt ? `in ${formatDuration(expiresAt - Date.now())}` : '',
  ]);
  return table([['STACK', 'STATUS', 'REGION', 'RESOURCES', 'UNRESOLVED', 'EXPIRES'], ...rows], '');
}
