import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface Activities {
  /** Gives what the job printed. */
  runJob(hosts: string[]): Promise<string>;
}

/** The job is a program on the worker's machine, which finds the fleet's addresses in `HOSTS`. */
export function createActivities(program: string, args: string[], signal?: AbortSignal): Activities {
  return {
    async runJob(hosts) {
      const env = { ...process.env, HOSTS: hosts.join(',') };
      return (await promisify(execFile)(program, args, { env, signal })).stdout;
    },
  };
}
