import { type Shapes, shapesOf } from '../../language/shapes.js';
import { callOf, type Expression, literal, reference } from '../../language/syntax/ast.js';
import { memberAddress, membersAddress } from '../../model/keys.js';
import { currentMembers, isUnresolved, membersOf, type StackRecord } from '../../model/record.js';
import { type HclBlock, writeBlocks } from '../hcl.js';
import { bodyOf } from './body.js';
import { DISK_BLOCKS, importIdOf, losesKey, terraformArgs } from './dialects.js';
import { ignoredChanges, secretsOf } from './ignored.js';
import { outputBlocks } from './outputs.js';
import { memberReference, References } from './references.js';
import { type Resource, resourcesOf } from './resources.js';

export interface TerraformExport {
  /** One `.tf` file: the provider, the resources, the outputs and an `import` block for each member. */
  text: string;
  /** What the `import` blocks say, by Terraform's addresses. */
  imports: { address: string; id: string }[];
  notices: string[];
}

export function exportRecord(record: StackRecord): TerraformExport {
  const resources = resourcesOf(record.blocks);
  const references = new References(resources);
  const imports = resources.flatMap(({ address, kind, members }) =>
    members.map((member) => ({ address, key: member.key, id: importIdOf(kind.type, member) })),
  );
  const text = writeBlocks([
    ...preamble(record),
    ...resources.map((resource) => resourceBlock(resource, resources, references)),
    ...outputBlocks(record, resources),
    ...imports.map(
      ({ address, key, id }): HclBlock => ({
        type: 'import',
        attributes: [
          ['to', memberReference(address, key)],
          ['id', literal(id)],
        ],
      }),
    ),
  ]);
  return {
    text,
    imports: imports.map(({ address, key, id }) => ({ address: memberAddress(address, key), id })),
    notices: [...resources.flatMap(noticesOn), ...leftBehind(record)],
  };
}

function preamble({ name, target }: StackRecord): HclBlock[] {
  return [
    {
      comments: [
        `The stack ${name}, in the account ${target?.account}. Run "holdfast release ${name}" before applying this.`,
      ],
      type: 'terraform',
      attributes: [['required_version', literal('>= 1.5')]],
      blocks: [{ type: 'required_providers', attributes: [['aws', literal({ source: 'hashicorp/aws' })]] }],
    },
    { type: 'provider', labels: ['aws'], attributes: [['region', literal(target?.region ?? null)]] },
  ];
}

function resourceBlock(resource: Resource, all: Resource[], references: References): HclBlock {
  const { address, kind, members, preventDestroy } = resource;
  const keys = members.map(({ key }) => key);
  const { attributes, blocks } = bodyOf(
    members.map((member) => terraformArgs(kind.type, member)),
    terraformShapes(resource),
    { keys, resolve: (argument, text) => references.resolve(address, argument, text) },
  );
  if (typeof keys[0] === 'number') attributes.unshift(['count', literal(keys.length)]);
  if (typeof keys[0] === 'string') attributes.unshift(['for_each', callOf('toset', literal(keys))]);
  const dependencies = references.dependenciesOf(resource);
  if (dependencies.length > 0) attributes.push(['depends_on', { is: 'list', items: dependencies.map(reference) }]);

  const ignored = ignoredChanges(resource, all);
  const lifecycle: [string, Expression][] = preventDestroy ? [['prevent_destroy', literal(true)]] : [];
  if (ignored) lifecycle.push(['ignore_changes', ignored.paths]);
  if (lifecycle.length > 0) {
    blocks.push({ comments: ignored?.reasons, type: 'lifecycle', attributes: lifecycle });
  }
  return { type: 'resource', labels: address.split('.'), attributes, blocks };
}

/** A digest is of no use to Terraform, and there a disk's block has tags of its own. */
function terraformShapes({ kind }: Resource): Shapes {
  const shapes = shapesOf(kind);
  for (const name of kind.secret ?? []) delete shapes[name];
  for (const disk of DISK_BLOCKS.map((name) => shapes[name])) {
    if (disk && 'fields' in disk && shapes.volume_tags) disk.fields.tags = shapes.volume_tags;
  }
  return shapes;
}

function noticesOn(resource: Resource): string[] {
  const { address, members, isReshaped } = resource;
  const unfinished = members.filter((member) => member.unfinished).map(({ key }) => key);
  return [
    ...secretsOf(resource).map(
      (name) => `${address}: Holdfast keeps only a digest of ${name}. Terraform is told to ignore it until you add it.`,
    ),
    ...(members.some(losesKey)
      ? [`${address}: kms_key_id is left out, as Terraform needs the key's ARN. Add that.`]
      : []),
    ...(isReshaped ? [`${address}: Terraform cannot hold its members as they are, so their addresses differ.`] : []),
    ...(unfinished.length > 0
      ? [`${membersAddress(address, unfinished)}: a change is unfinished, so EC2 may differ. Apply the stack first.`]
      : []),
  ];
}

function leftBehind({ blocks, ttl }: StackRecord): string[] {
  const notices = Object.entries(blocks).flatMap(([address, block]) => {
    const members = membersOf(block);
    const current = new Set(currentMembers(members));
    const leaving = members.filter((member) => !current.has(member));
    return [
      ...leaving.map(({ id }) => `${address}: ${id} is waiting to be deleted, and is not exported.`),
      ...(block.intents.some(isUnresolved) ? [`${address}: a create is unresolved, and is not exported.`] : []),
      ...(Object.values(block.timeouts).some(Boolean) ? [`${address}: its timeouts are not exported.`] : []),
    ];
  });
  return ttl ? [...notices, 'Terraform has no ttl: once the stack is released, nothing will destroy it.'] : notices;
}
