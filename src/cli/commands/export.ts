import { withClient } from '../connect.js';
import { Exit } from '../exit.js';
import type { ClientOptions } from '../options.js';
import { note, printData, printJson } from '../terminal.js';

export async function exportStack(name: string, options: ClientOptions): Promise<number> {
  const exported = await withClient(options, (holdfast) => holdfast.export(name));
  note(...exported.notices.map((notice) => `Note: ${notice}`));
  if (options.json) printJson(exported);
  else printData(exported.text.trimEnd());
  return Exit.done;
}
