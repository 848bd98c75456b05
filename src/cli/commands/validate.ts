import { catalogWith } from '../../kinds/ec2/schemas.js';
import { ClientPlugins } from '../../kinds/hosted/schemas.js';
import { compileStack } from '../../language/compile.js';
import { StackError } from '../../language/issues.js';
import type { LoadedStack } from '../../load.js';
import { plural } from '../../model/words.js';
import { Exit } from '../exit.js';
import { loadKinds } from '../kinds.js';
import type { ReportOptions, StackOptions } from '../options.js';
import { loadFromFlags } from '../stack-input.js';
import { report } from '../terminal.js';

export async function validate(file: string, options: StackOptions & ReportOptions): Promise<number> {
  const stack = await loadFromFlags(file, { ...options, isOnlyChecked: true });
  const { name, region, addresses, hosted } = stack;
  if (hosted.length > 0) await askProviders(stack, options);
  report(options.json, { valid: true, name, region, blocks: addresses }, () => [
    `${name} is valid: ${plural(addresses.length, 'block')} in ${region}`,
  ]);
  return Exit.done;
}

async function askProviders({ submission, locate }: LoadedStack, { kinds, pluginDir }: StackOptions): Promise<void> {
  const { validateWithProviders } = await import('../../kinds/hosted/validation.js');
  const plugins = new ClientPlugins({ pluginDir });
  const faults = await validateWithProviders(
    compileStack(catalogWith(await loadKinds(kinds), plugins), submission, undefined, true),
    plugins,
  );
  if (faults.length > 0) throw new StackError(locate ? faults.map(locate) : faults);
}
