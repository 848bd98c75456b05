// Which providers a stack needs. It is compiled with none at hand, so the answer is that of the hosting rule itself.
import type { Host, Requirement } from '../../kinds/catalog.js';
import { catalogWith } from '../../kinds/ec2/schemas.js';
import { BUILT_IN } from '../../language/graph/providers.js';
import { StackError } from '../../language/issues.js';
import { checked, type LoadOptions, loadStackFile } from '../../load.js';
import { isObject } from '../../model/json.js';
import { type ConvertOptions, waitsForValue } from '../convert/index.js';
import { readRoot } from './root.js';

const ANY_REGION = 'us-east-1';

/**
 * Its modules have to be installed. Its name and its region, and variables with no default, need not be given.
 *
 * @throws StackError
 */
export function providersOfTerraform(path: string, options: ConvertOptions): Requirement[] {
  return asked((host) => {
    const catalog = catalogWith(options.kinds, host);
    const region = options.region ?? ANY_REGION;
    const root = readRoot(path, { ...options, name: options.name ?? 'any', region }, catalog);
    const { document, modules, variables, folder, locate, faults } = root;
    if (faults.length > 0) throw new StackError(faults);
    const known = { ...document, variables: { ...(isObject(document.variables) && document.variables), ...variables } };
    const outline = waitsForValue(known, document.region) ? { ...document, region } : document;
    checked({ document: outline, modules, variables }, { catalog, folder, locate, isOutline: true });
  });
}

/** @throws StackError */
export function providersOfStackFile(file: string, options: LoadOptions): Requirement[] {
  return asked((host) => loadStackFile(file, { ...options, outlineWith: host }));
}

function asked(compile: (host: Host) => void): Requirement[] {
  const requirements = new Map<string, Requirement>();
  compile({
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
