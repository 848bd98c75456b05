import { membersAddress } from '../../model/keys.js';
import { type Audit, type AuditedStack, isFlagged, type Survey } from '../../model/takeover.js';
import { abridged, plural } from '../../model/words.js';
import type { Line } from '../terminal.js';
import { renderPlan } from './plan.js';
import { placeName, table } from './text.js';

const toned =
  (tone: 'yellow' | 'red') =>
  (text: string): Line => ({ text, tone });

export function renderSurvey({ stack, operation, target, taken, left, plan, warnings }: Survey): Line[] {
  const count = taken.reduce((sum, { members }) => sum + members.length, 0);
  const rows = taken.map(({ address, members }) => [
    membersAddress(
      address,
      members.map(({ key }) => key),
    ),
    abridged(
      members.map(({ id }) => id),
      4,
    ),
  ]);
  const leftRows = table(left.map(({ address, id, reason }) => [address, id, reason]));
  return [
    {
      text: `${plural(count, 'resource')} to ${operation} into ${stack}, in ${placeName(target)}`,
      tone: 'bold',
    },
    ...table(rows),
    ...(left.length > 0 ? ['', 'Left alone:', ...leftRows.map(toned('yellow'))] : []),
    ...(plan ? ['', 'Afterwards, an apply of this file would do this:', ...renderPlan(plan)] : []),
    ...warnings.map((warning) => `Warning: ${warning}`).map(toned('yellow')),
  ];
}

export function renderLives({ stack, lives }: Survey): Line[] {
  return [
    { text: `There are ${lives.length} lives of ${stack}:`, tone: 'bold' },
    ...table(
      lives.map(({ stackId, resources, examples }, at) => [
        `${at + 1}.`,
        stackId,
        plural(resources, 'resource'),
        `such as ${examples.join(', ')}`,
      ]),
    ),
  ];
}

const VERDICTS: Record<AuditedStack['record'], string> = {
  held: 'agrees with its record',
  busy: 'is changing, so it was not compared',
  none: 'has no record: "holdfast recover" rebuilds one',
};

export function renderAudit({ target, stacks }: Audit): Line[] {
  const summary = stacks.length > 0 ? plural(stacks.length, 'stack') : "nothing carries Holdfast's tags";
  return [{ text: `${placeName(target)}: ${summary}`, tone: 'bold' }, ...stacks.flatMap(renderAudited)];
}

function renderAudited(audited: AuditedStack): Line[] {
  const { stack, stackId, record, resources, untracked, gone, hosted = [], unchecked = [] } = audited;
  const verdict = record === 'held' && isFlagged(audited) ? 'differs from its record' : VERDICTS[record];
  const flags = [
    ...untracked.map(({ address, id, reason }) => ['untracked', address, id, reason]),
    ...gone.map(({ address, id }) => ['gone', address, id, 'the record holds it, and no read shows it']),
  ];
  const limits = [
    ...hosted.map((address) => [
      'partly checked',
      address,
      'it is hosted, so what no record holds of it is not looked for',
    ]),
    ...unchecked.map(({ address, reason }) => ['unchecked', address, reason]),
  ];
  return [
    '',
    { text: `${stack} (${stackId}) ${verdict}`, tone: isFlagged(audited) ? 'red' : undefined },
    ...table(resources.map(({ address, ids }) => [address, abridged(ids, 4)])),
    ...table(limits).map(toned('yellow')),
    ...table(flags).map(toned('red')),
  ];
}
