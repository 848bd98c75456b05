import type { OperationHandle } from '../../client/operation-handle.js';
import { StackError } from '../../language/issues.js';
import type { LoadedStack } from '../../load.js';
import type { Account } from '../../model/account.js';
import { changesAnything } from '../../model/plan.js';
import { approves, checkCanAsk, showingWaits } from '../approval.js';
import { withClient } from '../connect.js';
import { Exit } from '../exit.js';
import { submitAndFollow } from '../follow.js';
import type { ClientOptions, OperationOptions, StackOptions } from '../options.js';
import { renderAccount } from '../render/account.js';
import { renderPlan } from '../render/plan.js';
import { loadFromFlags } from '../stack-input.js';
import { note, report } from '../terminal.js';

export async function plan(file: string, options: StackOptions & ClientOptions & { check?: boolean }): Promise<number> {
  const stack = await loadFromFlags(file, options);
  return withClient(options, async (holdfast) => {
    const planned = await showingWaits((waits) => holdfast.plan(stack, waits));
    report(options.json, planned, renderPlan);
    return options.check && (changesAnything(planned) || planned.drift.length > 0) ? Exit.failed : Exit.done;
  });
}

export async function apply(file: string, options: StackOptions & OperationOptions): Promise<number> {
  const stack = await loadFromFlags(file, options);
  checkCanAsk(options, 'apply');
  return withClient(options, async (holdfast) => {
    const approval = options.yes ? undefined : await showingWaits((waits) => holdfast.plan(stack, waits));
    if (approval) note(...renderPlan(approval), '');
    if (approval && changesAnything(approval) && !(await approves('Apply this plan?'))) return Exit.failed;
    const reportAccount = (account: Account): void => report(options.json, withLines(account, stack), renderAccount);
    const submit = (): Promise<OperationHandle> => holdfast.apply(stack, { approval, requestId: options.requestId });
    return submitAndFollow(submit, { ...options, reportAccount }, !approval);
  });
}

/** Only the client has the files that a fault in the stack is in. */
function withLines(account: Account, { locate }: LoadedStack): Account {
  const { failure } = account;
  if (!failure?.issues || !locate) return account;
  const { message, issues } = new StackError(failure.issues.map(locate));
  return { ...account, failure: { ...failure, message: `${failure.code}: ${message}`, issues } };
}
