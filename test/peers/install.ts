import { condaEnvironment } from '../../src/dev/temporal-cli.js';

/** Returns the folder that a peer is installed in. A peer that cannot be had fails its tests: it never skips them. */
export async function installPeer(name: string, packages: string[], proof: string): Promise<string> {
  const prefix = await condaEnvironment(name, packages, proof);
  if (prefix) return prefix;
  throw new Error(`Installing ${packages.join(', ')} from conda-forge needs micromamba on the PATH.`);
}
