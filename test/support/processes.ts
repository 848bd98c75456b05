import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/bin/holdfast.cjs', import.meta.url));

/** Runs the built CLI with the given settings, and none of the developer's own. */
export function runCli(args, env = {}, { cli = CLI, cwd } = {}) {
  const child = spawn(process.execPath, [cli, ...args], {
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { PATH: process.env.PATH, HOME: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true', ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      child.emit('output');
    });
  }
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  return {
    done,
    kill: (signal) => child.kill(signal),
    /** Resolves with the match once the process has printed it. */
    async prints(pattern) {
      const ended = done.then(() => 'ended');
      for (let last = 'started'; ; last = await Promise.race([once(child, 'output'), ended])) {
        const match = pattern.exec(output.stdout + output.stderr);
        if (match) return match;
        if (last === 'ended')
          throw new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`);
      }
    },
  };
}
