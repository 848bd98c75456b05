import type { Holdfast } from '../../client/holdfast.js';
import { changesAnything, type Plan } from '../../model/plan.js';
import type { LoadedStack } from '../../stack/load.js';
import { withClient } from '../connect.js';
import { Exit, UsageError } from '../exit.js';
import { submitAndFollow } from '../follow.js';
import type { ClientOptions, OperationOptions, StackOptions } from '../options.js';
import { renderPlan } from '../render/plan.js';
import { progressView } from '../render/progress.js';
import { loadFromFlags } from '../stack-input.js';
import { canAsk, confirm, note, report } from '../terminal.js';

export function plan(file: string, options: StackOptions & ClientOptions & { check?: boolean }): Promise<number> {
  const stack = loadFromFlags(file, options);
  return withClient(options, async (holdfast) => {
    const planned = await planShowingWaits(holdfast, stack);
    report(options.json, planned, renderPlan);
    return options.check && (changesAnything(planned) || planned.drift.length > 0) ? Exit.failed : Exit.done;
  });
}

export function apply(file: string, options: StackOptions & OperationOptions): Promise<number> {
  const stack = loadFromFlags(file, options);
  if (!options.yes && !canAsk())
    throw new UsageError('There is no terminal to ask in. To apply without being asked, add --yes.');
  return withClient(options, async (holdfast) => {
    const approval = options.yes ? undefined : await planShowingWaits(holdfast, stack);
    if (approval) note(...renderPlan(approval), '');
    if (approval && changesAnything(approval) && !(await confirm('Apply this plan?'))) {
      note('Nothing was submitted.');
      return Exit.failed;
    }
    return submitAndFollow(() => holdfast.apply(stack, { approval, requestId: options.requestId }), options, !approval);
  });
}

function planShowingWaits(holdfast: Holdfast, stack: LoadedStack): Promise<Plan> {
  const view = progressView();
  return holdfast
    .plan(stack, { onWait: (wait) => view.show({ operation: 'apply', phase: 'planning', wait, blocks: [] }) })
    .finally(view.close);
}
