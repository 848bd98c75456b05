// What a plan can tell of provisioners before anything is made.
import { memberAddress } from '../../model/keys.js';
import { membersOf, type StackRecord } from '../../model/record.js';
import type { Draft } from '../../planner/draft.js';
import { ProblemError } from '../errors.js';
import { faultIn } from './login.js';
import { FIELDS } from './schema.js';

export const NO_LOCAL_EXEC = 'local-exec runs commands on the worker, which has to be started with --allow-local-exec';

/** Throws if some could not run, and gives any warnings. */
export function review(
  { drafts, record }: { drafts: Draft[]; record: StackRecord },
  allowLocalExec: boolean,
): string[] {
  const acting = drafts.filter(({ action, isHandedOver }) => action && !isHandedOver);
  for (const draft of acting) {
    const [fault] = faultsOf(draft, allowLocalExec);
    if (fault) throw new ProblemError('invalid', 'CannotProvision', `${draft.address} cannot run: ${fault}`);
  }
  const existing = new Set(Object.values(record.blocks).flatMap((block) => membersOf(block).map(({ id }) => id)));
  return acting.flatMap(({ address, key, action, desired }) => {
    const { target, on_create: commands } = desired?.args ?? {};
    const runs = action === 'create' && (commands !== undefined || desired?.unknown.includes('on_create'));
    return runs && typeof target === 'string' && existing.has(target)
      ? [`${memberAddress(address, key)} runs its provisioners on ${target}, which exists already`]
      : [];
  });
}

function faultsOf({ action, member, desired }: Draft, allowLocalExec: boolean): string[] {
  const isLeaving = action !== 'update' && !member?.stray;
  const last = Object.values((isLeaving && FIELDS.on_destroy.parse(member?.args.on_destroy)) || {});
  const isLocal = desired?.args.runs_locally === true || last.some(({ local_exec }) => local_exec);
  if (isLocal && !allowLocalExec) return [NO_LOCAL_EXEC];
  return Object.values(FIELDS.credentials.parse(desired?.args.credentials) ?? {}).flatMap((one) => faultIn(one) ?? []);
}
