// A local state is read as a file is: by the client, which submits the answer. That holds only its outputs.
import { ExpressionError } from '../../language/faults.js';
import type { Disk } from '../../language/functions/builtin.js';
import { outputsIn, type StateOutputs } from './contents.js';
import { localPath } from './places.js';
import type { StateQuery } from './schema.js';

/** What is asked of the disk about a state file. The answer is a state that has nothing else. */
export const STATE_OUTPUTS = 'state outputs';

/** @throws UnreadableState */
export function onlyOutputs(state: string): string {
  return JSON.stringify({ version: 4, outputs: outputsIn(state) });
}

export function localOutputs(
  disk: Disk,
  { config, workspace }: Pick<StateQuery, 'config' | 'workspace'>,
): { outputs: StateOutputs } | { fault: string } {
  try {
    return { outputs: outputsIn(disk(localPath(config, workspace), STATE_OUTPUTS)) };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { fault: error.message.replace(/^file\((".*")\):/, 'the state $1:') };
  }
}
