import { withClient } from '../connect.js';
import { Exit, UsageError } from '../exit.js';
import { follow, submitAndFollow } from '../follow.js';
import type { ClientOptions, OperationOptions } from '../options.js';
import { renderStatus } from '../render/status.js';
import { catchInterrupts } from '../signals.js';
import { canAsk, confirm, note, report } from '../terminal.js';

export function watch(name: string, options: ClientOptions): Promise<number> {
  return withClient(options, async (holdfast) =>
    follow(await holdfast.operation(name), { ...options, detachOn: catchInterrupts().first }),
  );
}

/** It exits as the operation does, except that a clean cancel is what was asked for. */
export function cancel(name: string, options: ClientOptions): Promise<number> {
  return withClient(options, async (holdfast) => {
    const operation = await holdfast.cancel(name);
    if (!operation) {
      report(options.json, { stack: name, running: false }, () => [`${name} is not running anything.`]);
      return Exit.done;
    }
    const code = await follow(operation, { ...options, detachOn: catchInterrupts().first });
    return code === Exit.failed ? Exit.done : code;
  });
}

export function destroy(name: string, options: OperationOptions & { keepProtected?: boolean }): Promise<number> {
  if (!options.yes && !canAsk())
    throw new UsageError('There is no terminal to ask in. To destroy without being asked, add --yes.');
  return withClient(options, async (holdfast) => {
    if (!options.yes) {
      note(...renderStatus(await holdfast.status(name)), '');
      if (!(await confirm(`Destroy ${name}? That cannot be undone.`))) {
        note('Nothing was submitted.');
        return Exit.failed;
      }
    }
    return submitAndFollow(() => holdfast.destroy(name, options), options);
  });
}
