import { duration } from '../../language/fields.js';
import { parseField } from '../../language/parse-fields.js';
import { timestamp } from '../../model/words.js';
import { withClient } from '../connect.js';
import { Exit } from '../exit.js';
import type { OperationOptions } from '../options.js';
import { report } from '../terminal.js';

export async function extend(name: string, by: string, options: OperationOptions): Promise<number> {
  const byMs = parseField(duration(), by, ['duration']);
  const extension = await withClient(options, (holdfast) => holdfast.extend(name, byMs, options));
  report(options.json, extension, ({ expiresAt, replayed }) => [
    ...(replayed ? ['This is a replay of a request that had been made before, and adds nothing.'] : []),
    `${name} now destroys itself at ${timestamp(expiresAt)}.`,
  ]);
  return Exit.done;
}
