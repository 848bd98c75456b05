import { workerPolicy } from '../../iam/policy.js';
import { Exit, UsageError } from '../exit.js';
import type { StackOptions } from '../options.js';
import { loadFromFlags } from '../stack-input.js';
import { note, report } from '../terminal.js';

export async function policy(files: string[], options: StackOptions): Promise<number> {
  if (files.length === 0 && (options.var ?? options.varFile))
    throw new UsageError('--var and --var-file set the variables of a stack file, and need one.');
  const stacks = await Promise.all(files.map((file) => loadFromFlags(file, options)));
  const document = workerPolicy(files.length > 0 ? stacks : undefined);
  report(true, document, () => []);
  if (document.Statement.some(({ Action }) => Action.includes('iam:PassRole')))
    note(
      'iam:PassRole lets a stack give its instances any role. Narrow its Resource to the roles that stacks may use.',
    );
  return Exit.done;
}
