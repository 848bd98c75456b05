// Has a stack's providers check its hosted blocks, as `terraform validate` does. That takes no account and makes no call.
import { uniqBy } from 'es-toolkit';
import type { CompiledStack } from '../../language/compile.js';
import { type Issue, Issues } from '../../language/issues.js';
import type { Desired } from '../../language/passes/arguments.js';
import { rehearse } from '../../language/passes/rehearse.js';
import { isMap, type Plain, UNKNOWN } from '../../language/plain.js';
import { canonical, mapValues } from '../../model/json.js';
import { groupBy } from '../../model/lists.js';
import { PluginProcess } from './plugin/process.js';
import { type Fault, Resources } from './plugin/resources.js';
import type { ClientPlugins } from './schemas.js';

const PATIENCE_MS = 60_000;

export async function validateWithProviders(stack: CompiledStack, plugins: ClientPlugins): Promise<Issue[]> {
  const issues = new Issues();
  const served = [...rehearse(stack).wanted].flatMap(([{ kind, path }, members]) => {
    const { release } = kind.hosted ?? {};
    return release ? [{ type: kind.type, path, members, schemas: plugins.schemasOf(release) }] : [];
  });
  for (const blocks of groupBy(served, ({ schemas }) => schemas.program ?? '')) {
    const { program } = blocks[0].schemas;
    if (!program) continue;
    const plugin = await PluginProcess.start({ name: program, program, environment: {}, patienceMs: PATIENCE_MS });
    try {
      for (const { type, path, members, schemas } of blocks) {
        const schema = schemas.of('resources', type);
        const faults = schema ? await firstFaults(new Resources(plugin, type, schema), members) : [];
        for (const fault of faults) issues.add([...path, ...fault.path], fault.message);
      }
    } finally {
      plugin.end();
    }
  }
  return issues.all;
}

/** Those of the first member that has any. */
async function firstFaults(resources: Resources, members: Desired[]): Promise<Fault[]> {
  for (const { args, partial, sensitive = [] } of uniqBy(members, (member) => canonical(member.args))) {
    // A provider's message can quote a value, so a sensitive one is left for the plan to check.
    const isSecret = (name: string): boolean => sensitive.some((path) => path.split('.', 1)[0] === name);
    const values = mapValues({ ...args, ...partial }, (value, name) => (isSecret(name) ? withheld(value) : value));
    const faults = await resources.validate(values);
    if (faults.length > 0) return faults;
  }
  return [];
}

/** A nested block cannot be unknown as a whole. */
function withheld(value: Plain | undefined): Plain {
  if (Array.isArray(value)) return value.map(withheld);
  return isMap(value) ? mapValues(value, withheld) : value === null || value === undefined ? null : UNKNOWN;
}
