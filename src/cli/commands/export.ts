import { withClient } from '../connect.js';
import { Exit } from '../exit.js';
import type { ClientOptions } from '../options.js';
import { note, report } from '../terminal.js';

export async function exportStack(name: string, options: ClientOptions): Promise<number> {
  const exported = await withClient(options, (holdfast) => holdfast.export(name));
  note(...exported.notices.map((notice) => `Note: ${notice}`));
  report(options.json, exported, ({ text }) => text.trimEnd().split('\n'));
  return Exit.done;
}
