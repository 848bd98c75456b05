// A member's arguments, put together again as the provisioners of one moment.
import { z } from 'zod';
import type { Connection, Credentials, Provisioner, ProvisionerArgs } from './schema.js';

/** What `holdfast::contents` gives: Base64 by path. A lone file's path is empty, and a folder's ends in a slash. */
export type Contents = Record<string, string>;

export interface Task extends Provisioner {
  /** As messages call it. */
  name: string;
  files: Contents[];
  connection?: Connection;
  credentials: Credentials;
}

const FILES = z.record(z.string(), z.array(z.record(z.string(), z.string()).nullable()));

/** In order. */
export function tasksOf(args: ProvisionerArgs, when: 'create' | 'destroy'): Task[] {
  const files = FILES.parse(JSON.parse(args[`${when}_files`] ?? '{}'));
  // Keys that are whole numbers come in the order of those.
  return Object.entries(args[`on_${when}`] ?? {}).map(([position, provisioner]) => ({
    ...provisioner,
    name: `provisioner ${position} (${provisioner.file ? 'file' : provisioner.local_exec ? 'local-exec' : 'remote-exec'})`,
    files: (files[position] ?? []).filter((contents) => contents !== null),
    connection: args.connections?.[position],
    credentials: args.credentials?.[position] ?? {},
  }));
}
