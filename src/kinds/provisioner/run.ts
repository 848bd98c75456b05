// Runs provisioners in order, and says what their end means to the workflow.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { log } from '@temporalio/activity';
import { stringsIn } from '../../model/json.js';
import type { CallContext } from '../calls.js';
import { notYet, ProblemError } from '../errors.js';
import { redact, withholdTexts } from '../redaction.js';
import { Failed, Lost, messageOf } from './endings.js';
import { localExec } from './local-exec.js';
import { Output } from './output.js';
import { copy, remoteExec } from './remote.js';
import { connect } from './shell.js';
import type { Task } from './tasks.js';

/** What one provisioner works with. */
export interface Turn {
  output: Output;
  stop: AbortSignal;
  /** Comes before each change, as logging in can take minutes. Throws where the work is no longer wanted. */
  confirm(): Promise<void>;
  /** Comes instead before a command of the user's. From then on, nothing may be tried again. */
  begin(): Promise<void>;
}

/** @throws ProblemError, which is `passing` only if no command has been started, and `unknown` if one's end was not seen */
export async function runAll(tasks: Task[], context: CallContext, stop: AbortSignal): Promise<void> {
  // Output is redacted by the line, and a key has many.
  withholdTexts(stringsIn(tasks.map(({ credentials }) => credentials)).flatMap((text) => text.split(/\r?\n/)));
  let hasBegun = false;
  const confirm = async (): Promise<void> => {
    await context.confirmLease();
    stop.throwIfAborted();
  };
  const begin = async (): Promise<void> => {
    await confirm();
    hasBegun = true;
  };
  let scratch: string | undefined;
  try {
    for (const task of tasks) {
      const turn = { output: new Output(task), stop, confirm, begin };
      try {
        log.info('Running a provisioner', { provisioner: task.name });
        if (task.local_exec) {
          scratch ??= await mkdtemp(join(tmpdir(), 'holdfast-local-exec-'));
          await localExec(task.local_exec, scratch, turn);
        } else await runRemotely(task, context, turn);
      } catch (error) {
        const hasFailed = error instanceof Failed || (error instanceof Lost && !stop.aborted);
        if (!task.continues || !hasFailed) throw problemFor(error, task, turn, hasBegun);
        log.warn('A provisioner failed, and the rest go on', { provisioner: task.name, reason: redact(error.message) });
      }
    }
  } finally {
    // What is left behind must not hide how the provisioners ended.
    if (scratch) await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
  }
}

async function runRemotely(task: Task, { profile }: CallContext, turn: Turn): Promise<void> {
  if (!task.connection) throw new Failed('it has no connection');
  const shell = await connect(task.connection, task.credentials, profile, turn.stop);
  try {
    if (task.remote_exec) await remoteExec(task.remote_exec, task, shell, turn);
    if (task.file) await copy(task.file, task, shell, turn);
  } finally {
    shell.close();
  }
}

function problemFor(error: unknown, { name }: Task, { output, stop }: Turn, hasBegun: boolean): ProblemError {
  if (error instanceof Lost) {
    const cause = stop.aborted ? 'it was stopped while it ran' : error.message;
    return new ProblemError('unknown', 'ProvisionerLost', `the end of ${name} is not known: ${cause}${output.tail}`);
  }
  const isInterrupted = !(error instanceof Failed) && (stop.aborted || error instanceof ProblemError);
  if (!isInterrupted)
    return new ProblemError('invalid', 'ProvisionerFailed', `${name} failed: ${messageOf(error)}${output.tail}`);
  const message = `${name} was interrupted${stop.aborted ? '' : ` (${messageOf(error)})`}`;
  return hasBegun
    ? new ProblemError('invalid', 'ProvisionerInterrupted', `${message}, and the commands before it have run`)
    : notYet('ProvisionerInterrupted', `${message} before any command had run`);
}
