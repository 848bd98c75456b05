// The `import` blocks of an export.
import { omit } from 'es-toolkit';
import { callOf, type Expression, literal } from '../../language/syntax/ast.js';
import { equal, own } from '../../model/json.js';
import { memberAddress } from '../../model/keys.js';
import type { Member } from '../../model/record.js';
import { maskedArguments } from '../../model/sensitive.js';
import type { HclBlock } from '../hcl.js';
import { importIdOf } from './dialects.js';
import { memberReference } from './references.js';
import type { Resource } from './resources.js';
import type { Variables } from './variables.js';

/** The first version of Terraform that takes each form. */
const SINCE = { identity: '1.12', expression: '1.6', text: '1.5' };

export interface Import {
  address: string;
  id: string;
  since: string;
  block: HclBlock;
}

type Source = Pick<Import, 'id' | 'since'> & { argument: [string, Expression] };

export function importsOf(resource: Resource, variables: Variables): Import[] {
  return resource.members.flatMap((member) => {
    const source = resource.hosted ? hostedSource(resource, member) : nativeSource(resource, member, variables);
    if (!source) return [];
    const { id, since, argument } = source;
    const attributes: HclBlock['attributes'] = [['to', memberReference(resource.address, member.key)], argument];
    return [{ address: memberAddress(resource.address, member.key), id, since, block: { type: 'import', attributes } }];
  });
}

export function versionFor(imports: Import[]): string {
  return Object.values(SINCE).find((version) => imports.some(({ since }) => since === version)) ?? SINCE.text;
}

function hostedSource({ handover }: Resource, { id }: Member): Source | undefined {
  const key = own(handover.members ?? {}, id)?.importKey;
  if (typeof key === 'string') return { id: key, since: SINCE.text, argument: ['id', literal(key)] };
  return key && { id: JSON.stringify(key), since: SINCE.identity, argument: ['identity', literal(key)] };
}

/** The provider's ID for a rule is made of its arguments, which may be sensitive. */
function nativeSource({ address, kind, sensitive }: Resource, member: Member, variables: Variables): Source {
  const unset = Object.keys(member.args).filter((name) =>
    [null, false, []].some((none) => equal(member.args[name], none)),
  );
  const id = importIdOf(kind.type, {
    ...member,
    args: { ...member.args, ...maskedArguments(omit(member.args, unset), sensitive) },
  });
  if (id === importIdOf(kind.type, member)) return { id, since: SINCE.text, argument: ['id', literal(id)] };
  const variable = variables.declare(memberAddress(address, member.key), 'import ID', id);
  return { id, since: SINCE.expression, argument: ['id', callOf('nonsensitive', variable)] };
}
