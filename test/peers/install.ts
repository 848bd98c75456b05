import { condaEnvironment } from '../../src/dev/temporal-cli.js';

/** Returns the folder that a peer is installed in. A peer that cannot be had fails its tests: it never skips them. */
export async function installPeer(name, packages, proof) {
  const prefix = await condaEnvironment(name, packages, proof);
  if (prefix) return prefix;
  throw new Error(
    `The peer tests install ${packages.join(', ')} from conda-forge, and need micromamba on the PATH to do that.`,
  );
}
