// Which providers a stack needs. It is compiled with none at hand, so the answer is that of the hosting rule itself.
import type { Host, Requirement } from '../../kinds/catalog.js';
import { BUILT_IN } from '../../language/graph/providers.js';
import { type LoadOptions, loadStackFile } from '../../load.js';
import { outlineTerraform, type TerraformOptions } from '../load.js';

/**
 * Its modules have to be installed. Its name and its region, and variables with no default, need not be given.
 *
 * @throws StackError
 */
export function providersOfTerraform(path: string, options: TerraformOptions): Promise<Requirement[]> {
  const { name = 'any', region = 'us-east-1' } = options;
  return asked((outlineWith) => outlineTerraform(path, { ...options, name, region, outlineWith }));
}

/** @throws StackError */
export function providersOfStackFile(file: string, options: LoadOptions): Promise<Requirement[]> {
  return asked((outlineWith) => loadStackFile(file, { ...options, outlineWith }));
}

async function asked(compile: (host: Host) => unknown): Promise<Requirement[]> {
  const requirements = new Map<string, Requirement>();
  await compile({
    choose(requirement) {
      if (requirement.source !== BUILT_IN) requirements.set(requirement.source, requirement);
      return {};
    },
    types: () => [],
    functions: () => ({}),
    kind: () => undefined,
    lookup: () => undefined,
  });
  return [...requirements.values()];
}
