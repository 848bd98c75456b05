import { ApplicationFailure, defineQuery, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import type { Account } from '../../model/account.js';
import type { OperationLedger } from '../../model/ledger.js';
import type { Plan } from '../../model/plan.js';
import {
  type BlockReport,
  type Importing,
  Message,
  type OperationProgress,
  placeOf,
  workflowIds,
} from '../../model/protocol.js';
import type { StackRecord } from '../../model/record.js';
import { closeAccount } from '../account.js';
import { checkParent, unlessReset } from '../authority.js';
import { listenForResets } from '../children.js';
import { accountDetails, idsIn, keepDetailsCurrent, operationDetails } from '../ui/details.js';
import { shielded } from '../waiting.js';
import { apply } from './apply.js';
import { destroy } from './destroy.js';
import { release } from './release.js';
import { Operation, type OperationInput } from './state.js';
import { takeOver } from './takeover.js';

export type OperationResult = { account: Account; record: StackRecord };

/**
 * One apply or destroy. Unless it succeeds it closes as failed, with its outcome as the failure's type and its result
 * as the details. That goes for a cancel too: a workflow that closes as cancelled can carry no details.
 */
export function holdfastOperation(input: OperationInput): Promise<OperationResult> {
  const { stack = '' } = placeOf(workflowInfo().workflowId);
  return shielded((isCancelled) =>
    unlessReset([workflowIds.stack(stack)], async () => {
      checkParent(input?.startedBy);
      listenForResets();
      const operation = new Operation(input, isCancelled);
      setHandler(defineQuery<OperationProgress>(Message.progress), () => operation.progress);
      setHandler(defineQuery<Plan | undefined>(Message.plan), () => operation.plan);
      setHandler(defineQuery<OperationLedger>(Message.ledger), () => operation.ledger);
      setHandler(defineQuery<Importing>(Message.importing), () => ({
        ticket: input.operationId,
        ids: operation.importing,
      }));

      const { estate } = operation;
      setHandler(defineSignal<[BlockReport]>(Message.report), (report) => {
        const { address } = report.progress;
        if (estate.errands.get(address)?.ticket === report.ticket) estate.reports.set(address, report);
      });
      const idsOf = (address: string): string =>
        (estate.errands.has(address) && estate.reports.get(address)?.ids) || idsIn(estate.ledger(address).block);
      const stopDetails = keepDetailsCurrent(() => operationDetails(operation.progress, operation.failure, idsOf));

      const { order, requestId } = input;
      operation.enter('planning');
      if (order.operation === 'apply') await apply(operation, order);
      else if (order.operation === 'destroy') await destroy(operation, order);
      else if (order.operation === 'release') await release(operation);
      else await takeOver(operation, order);

      operation.isClosed = true;
      const { ledger, startedAt } = operation;
      const account = closeAccount({ requestId, operation: order.operation, startedAt }, ledger);
      stopDetails(accountDetails(account));
      operation.index(account.outcome);
      const result = { account, record: ledger.record };
      if (account.outcome === 'succeeded') return result;
      throw ApplicationFailure.nonRetryable(account.failure?.message ?? account.attention[0], account.outcome, result);
    }),
  );
}
