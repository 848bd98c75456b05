// A built copy of release 0.1.0, for tests of what an upgrade meets.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const COMMIT = '361f697febd7756a890f83696c7e4e00ee12dd41';

/** What its build reads. Without its tests and their settings, no tool takes the copy for a part of the project. */
const SOURCES = ['package.json', 'tsconfig.json', 'scripts', 'src'];

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const RELEASES = join(PROJECT, '.cache', 'releases');

const run = promisify(execFile);

let built: Promise<string> | undefined;

/** The folder of the copy, which is made at the first call. It finds its packages in the project's `node_modules`. */
export async function releasedBuild(): Promise<string> {
  const folder = join(RELEASES, COMMIT);
  built ??= existsSync(folder) ? Promise.resolve(folder) : buildInto(folder);
  return built;
}

/** The text of each of its files whose path matches. */
export async function releasedFiles(pattern: RegExp): Promise<{ path: string; text: string }[]> {
  await requireCommit();
  const git = async (...args: string[]): Promise<string> => (await run('git', args, { cwd: PROJECT })).stdout;
  const paths = (await git('ls-tree', '-r', '--name-only', COMMIT)).split('\n').filter((path) => pattern.test(path));
  return Promise.all(paths.map(async (path) => ({ path, text: await git('show', `${COMMIT}:${path}`) })));
}

async function requireCommit(): Promise<void> {
  await run('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: PROJECT }).catch((cause) => {
    const advice = 'If this is a shallow clone, run `git fetch --unshallow`.';
    throw new Error(`Release 0.1.0 is built from commit ${COMMIT}, which git cannot find here. ${advice}`, { cause });
  });
}

/** The folder appears whole or not at all, so processes that ask at once need no lock: the first to finish wins. */
async function buildInto(folder: string): Promise<string> {
  await requireCommit();
  await mkdir(RELEASES, { recursive: true });
  const draft = await mkdtemp(join(RELEASES, 'draft-'));
  try {
    await run('git', ['archive', '--output', join(draft, 'sources.tar'), COMMIT, ...SOURCES], { cwd: PROJECT });
    await run('tar', ['-xf', 'sources.tar'], { cwd: draft });
    // npm looks for a script's commands in the `node_modules` of every folder above, as Node does for packages.
    await run('npm', ['run', 'build'], { cwd: draft }).catch((cause) => {
      throw new Error(`Release 0.1.0 does not build with the project's packages:\n${cause.stdout}`, { cause });
    });
    await rename(draft, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
    return folder;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
