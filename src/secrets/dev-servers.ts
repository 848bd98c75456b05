// Each `holdfast dev` leaves a note in the user's state folder, by which that user's other processes find its key.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { errorCode, KEYS_VARIABLE, KeyError } from './keys.js';

export interface DevServer {
  /** An absolute path. */
  keyFile: string;
  pid: number;
  startedAt: number;
  /** Temporal draws it at random for each database, so it tells this server from the next on its port. Unset until it is up. */
  namespaceId?: string;
}

export function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'holdfast');
}

const notesFolder = (): string => join(stateFolder(), 'dev-servers');
const noteOf = (port: number): string => join(notesFolder(), `${port}.json`);

export function announceDevServer(port: number, server: DevServer): void {
  const draft = `${noteOf(port)}.${process.pid}`;
  try {
    mkdirSync(notesFolder(), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(server), { mode: 0o600 });
    renameSync(draft, noteOf(port));
  } catch (error) {
    throw new KeyError(
      `Cannot write to ${notesFolder()} (${errorCode(error)}), where other commands look for this server's key. ` +
        `Set XDG_STATE_HOME to a folder that can be written, or set ${KEYS_VARIABLE}.`,
    );
  }
}

export function forgetDevServer(port: number): void {
  attempt(() => rmSync(noteOf(port)));
}

/** Those on one port, or on any. A note outlives a `dev` that was killed, so it proves nothing by itself. */
export function devServers(port?: number): DevServer[] {
  const [, names] = attempt(() => readdirSync(notesFolder()));
  return (names ?? [])
    .filter((name) => (port === undefined ? name.endsWith('.json') : name === `${port}.json`))
    .map((name) => attempt((): unknown => JSON.parse(readFileSync(join(notesFolder(), name), 'utf8')))[1])
    .filter(isDevServer);
}

// By hand, as every command reads these, and most have no other use for a schema library's loading time.
function isDevServer(note: unknown): note is DevServer {
  if (typeof note !== 'object' || note === null) return false;
  const { keyFile, pid, startedAt }: { [field in keyof DevServer]?: unknown } = note;
  return typeof keyFile === 'string' && typeof pid === 'number' && typeof startedAt === 'number';
}
