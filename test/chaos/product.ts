// The build of Holdfast whose workers and client are put to the test. The simulator is always today's.
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { Holdfast, loadStack } from '../../src/index.js';
import { CLI } from '../support/processes.js';
import { releasedBuild } from '../support/release.js';

export interface Product {
  cli: string;
  Holdfast: typeof Holdfast;
  loadStack: typeof loadStack;
}

export const TODAY: Product = { cli: CLI, Holdfast, loadStack };

export const RELEASE = '361f697';

/** @param release The commit of the release, or the folder of any built checkout. */
export async function productOf(release: string): Promise<Product> {
  const dist = join(release === RELEASE ? await releasedBuild() : resolve(release), 'dist');
  // Vitest would compile an imported copy all over again.
  const { Holdfast, loadStack }: Product = createRequire(import.meta.url)(join(dist, 'index.js'));
  return { cli: join(dist, 'bin', 'holdfast.cjs'), Holdfast, loadStack };
}
