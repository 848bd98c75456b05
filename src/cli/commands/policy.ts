import { typesBeyondPolicy, workerPolicy } from '../../kinds/ec2/policy.js';
import { Exit, UsageError } from '../exit.js';
import type { StackOptions } from '../options.js';
import { isTerraform, loadFromFlags } from '../stack-input.js';
import { note, printJson } from '../terminal.js';

export async function policy(files: string[], options: StackOptions): Promise<number> {
  if (files.length === 0 && (options.var ?? options.varFile))
    throw new UsageError('--var and --var-file set the variables of a stack file, and need one.');
  // Beside a Terraform path, which needs them, these flags are not meant for the stack files.
  const unset = { name: undefined, region: undefined, workspace: undefined };
  const forStackFiles = files.some(isTerraform) ? { ...options, ...unset } : options;
  const stacks = await Promise.all(
    files.map((file) => loadFromFlags(file, isTerraform(file) ? options : forStackFiles)),
  );
  const document = workerPolicy(files.length > 0 ? stacks : undefined);
  printJson(document);
  if (document.Statement.some(({ Action }) => Action.includes('iam:PassRole')))
    note(
      'iam:PassRole lets a stack give its instances any role. Narrow its Resource to the roles that stacks may use.',
    );
  const beyond = typesBeyondPolicy(stacks);
  if (beyond.length > 0)
    note(
      `The AWS provider serves these types, and needs permissions for them that this policy cannot list. Add those yourself: ${beyond.join(', ')}`,
    );
  if (files.length === 0)
    note('This covers the native kinds. Name your stacks to learn which of their types need more.');
  return Exit.done;
}
