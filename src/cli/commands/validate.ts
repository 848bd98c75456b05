import { plural } from '../../model/words.js';
import { Exit } from '../exit.js';
import type { ReportOptions, StackOptions } from '../options.js';
import { loadFromFlags } from '../stack-input.js';
import { report } from '../terminal.js';

export async function validate(file: string, options: StackOptions & ReportOptions): Promise<number> {
  const { name, region, addresses } = await loadFromFlags(file, { ...options, needsProviders: true });
  report(options.json, { valid: true, name, region, blocks: addresses }, () => [
    `${name} is valid: ${plural(addresses.length, 'block')} in ${region}`,
  ]);
  return Exit.done;
}
