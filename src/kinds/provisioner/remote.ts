// `remote-exec` and `file`. They ask nothing of a host but a POSIX shell.
import { randomInt } from 'node:crypto';
import { posix } from 'node:path';
import { checkExit, type Exit, Failed, Lost } from './endings.js';
import type { Turn } from './run.js';
import type { FileCopy, RemoteExec } from './schema.js';
import type { Shell } from './shell.js';
import type { Contents, Task } from './tasks.js';

const SCRIPT_PATH = '/tmp/terraform_%RAND%.sh';
const NOTHING = Buffer.alloc(0);

export async function remoteExec({ inline }: RemoteExec, task: Task, shell: Shell, turn: Turn): Promise<void> {
  const scripts = inline ? [Buffer.from(`${inline.join('\n')}\n`)] : task.files.map(scriptIn);
  for (const script of scripts) {
    const template = task.connection?.script_path ?? SCRIPT_PATH;
    const path = quoted(template.replaceAll('%RAND%', String(randomInt(2 ** 31))));
    const shebang = Buffer.from(script.toString('latin1', 0, 2) === '#!' ? '' : '#!/bin/sh\n');
    await upload(`umask 077 && cat > ${path} && chmod 700 ${path}`, Buffer.concat([shebang, script]), shell, turn);
    await turn.begin();
    const exit = await shell.run(path, turn.output);
    // It may hold secrets. If it has shut the host down, that cannot be helped.
    await shell.run(`rm -f ${path}`, turn.output, NOTHING).catch(() => undefined);
    checkExit(exit, 'its script');
  }
}

function scriptIn({ '': file }: Contents): Buffer {
  if (file === undefined) throw new Failed('its script is a folder');
  return Buffer.from(file, 'base64');
}

export async function copy(settings: FileCopy, { files }: Task, shell: Shell, turn: Turn): Promise<void> {
  const { source = '', content, destination } = settings;
  const write = (path: string, bytes: Buffer): Promise<void> =>
    upload(`umask 022 && cat > ${quoted(path)}`, bytes, shell, turn);
  const [contents = {}] = files;
  const { '': file } = contents;
  // Terraform takes such a destination's last part for the file's name too.
  const path = destination.endsWith('/') ? destination + posix.basename(destination) : destination;
  if (content !== undefined) return write(path, Buffer.from(content));
  if (file !== undefined) return write(path, Buffer.from(file, 'base64'));

  // As with scp, a folder goes into a destination that exists, and becomes one that does not.
  const isThere = await attempt(`test -d ${quoted(destination)}`, NOTHING, shell, turn);
  const goesInside = !source.endsWith('/') && 'status' in isThere && isThere.status === 0;
  const root = goesInside ? `${destination}/${posix.basename(source)}` : destination;
  // A folder sorts before what is in it.
  for (const name of ['/', ...Object.keys(contents).sort()]) {
    if (name.endsWith('/')) await upload(`umask 022 && mkdir -p ${quoted(`${root}/${name}`)}`, NOTHING, shell, turn);
    else await write(`${root}/${name}`, Buffer.from(contents[name] ?? '', 'base64'));
  }
}

async function upload(command: string, bytes: Buffer, shell: Shell, turn: Turn): Promise<void> {
  checkExit(await attempt(command, bytes, shell, turn), 'its upload');
}

/** None of the user's commands runs here, so to lose the connection is a plain failure. */
async function attempt(command: string, bytes: Buffer, shell: Shell, { confirm, output, stop }: Turn): Promise<Exit> {
  await confirm();
  try {
    return await shell.run(command, output, bytes);
  } catch (error) {
    stop.throwIfAborted();
    throw error instanceof Lost ? new Failed(`its upload broke off: ${error.message}`) : error;
  }
}

/** One word for the shell, and never an option. A session starts in the home folder, which is all that `~/` says. */
function quoted(path: string): string {
  const placed = path.startsWith('/') ? path : `./${path.replace(/^~(\/|$)/, '')}`;
  return `'${placed.replaceAll("'", "'\\''")}'`;
}
