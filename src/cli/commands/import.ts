import { approves, checkCanAsk, showingWaits } from '../approval.js';
import { withClient } from '../connect.js';
import { Exit, UsageError } from '../exit.js';
import { submitAndFollow } from '../follow.js';
import type { OperationOptions, StackOptions } from '../options.js';
import { renderSurvey } from '../render/takeover.js';
import { loadFromFlags } from '../stack-input.js';
import { note } from '../terminal.js';

export async function importInto(
  file: string,
  pairs: string[],
  options: StackOptions & OperationOptions,
): Promise<number> {
  const stack = await loadFromFlags(file, options);
  const ids = idsIn(pairs);
  checkCanAsk(options, 'import');
  return withClient(options, async (holdfast) => {
    const survey = await showingWaits((waits) => holdfast.survey(stack, { operation: 'import', ids }, waits));
    note(...renderSurvey(survey), '');
    if (!options.yes && !(await approves('Tag and record these?'))) return Exit.failed;
    return submitAndFollow(
      () => holdfast.import(stack, ids, { approval: survey, requestId: options.requestId }),
      options,
    );
  });
}

function idsIn(pairs: string[]): Record<string, string> {
  if (pairs.length === 0) throw new UsageError('Name what to import, as ADDRESS=ID.');
  const ids = new Map<string, string>();
  for (const pair of pairs) {
    // A quoted key can hold an equals sign itself.
    const [, address, id] = /^((?:[^="]|"(?:[^"\\]|\\.)*")+)=(.+)$/s.exec(pair) ?? [];
    if (!address || !id) throw new UsageError(`Expected ADDRESS=ID, not "${pair}"`);
    if (ids.has(address)) throw new UsageError(`${address} is named twice`);
    ids.set(address, id);
  }
  return Object.fromEntries(ids);
}
