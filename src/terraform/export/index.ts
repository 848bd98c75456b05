import { omit } from 'es-toolkit';
import { type Shapes, shapesOf } from '../../language/provider/shapes.js';
import { callOf, type Expression, literal, reference } from '../../language/syntax/ast.js';
import { equal } from '../../model/json.js';
import { memberAddress, membersAddress } from '../../model/keys.js';
import { isProvisioners } from '../../model/provisioning.js';
import { currentMembers, isUnresolved, membersOf, type StackRecord } from '../../model/record.js';
import { maskedArguments } from '../../model/sensitive.js';
import { type HclBlock, writeBlocks } from '../hcl.js';
import { bodyOf } from './body.js';
import { DISK_BLOCKS, importIdOf, losesKey, terraformArgs, terraformPaths } from './dialects.js';
import { ignoredChanges, secretsOf } from './ignored.js';
import { flattened } from './names.js';
import { outputBlocks } from './outputs.js';
import { memberReference, References } from './references.js';
import { type Resource, resourcesOf } from './resources.js';
import { Variables } from './variables.js';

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
  const variables = new Variables();
  const blocks = resources.map((resource) => resourceBlock(resource, resources, references, variables));
  const imports = resources.flatMap((resource) => importsOf(resource, variables));
  const outputs = outputBlocks(record, resources);
  const text = writeBlocks([
    // Older versions take no expression as an import's ID.
    ...preamble(record, imports.some(({ isMasked }) => isMasked) ? '1.6' : '1.5'),
    ...variables.blocks,
    ...blocks,
    ...outputs.blocks,
    ...imports.map(({ block }) => block),
  ]);
  return {
    text,
    imports: imports.map(({ address, id }) => ({ address, id })),
    notices: [
      ...resources.flatMap(noticesOn),
      ...variables.notices,
      ...outputs.notices,
      ...leftBehind(record),
      ...Object.keys(record.blocks)
        .filter(isProvisioners)
        .map((address) => `${address} is left out. Copy its provisioners from your configuration`),
    ],
  };
}

/** The provider's ID for a rule is made of its arguments, which may be sensitive. */
function importsOf(
  { address, kind, members, sensitive }: Resource,
  variables: Variables,
): { address: string; id: string; isMasked: boolean; block: HclBlock }[] {
  return members.map((member) => {
    const unset = Object.keys(member.args).filter((name) =>
      [null, false, []].some((none) => equal(member.args[name], none)),
    );
    const id = importIdOf(kind.type, {
      ...member,
      args: { ...member.args, ...maskedArguments(omit(member.args, unset), sensitive) },
    });
    const isMasked = id !== importIdOf(kind.type, member);
    const full = memberAddress(address, member.key);
    const attributes: HclBlock['attributes'] = [
      ['to', memberReference(address, member.key)],
      ['id', isMasked ? callOf('nonsensitive', variables.declare(full, 'import ID', id)) : literal(id)],
    ];
    return { address: full, id, isMasked, block: { type: 'import', attributes } };
  });
}

function preamble({ name, target }: StackRecord, version: string): HclBlock[] {
  return [
    {
      comments: [
        `The stack ${name}, in the account ${target?.account}. Run "holdfast release ${name}" before applying this.`,
      ],
      type: 'terraform',
      attributes: [['required_version', literal(`>= ${version}`)]],
      blocks: [{ type: 'required_providers', attributes: [['aws', literal({ source: 'hashicorp/aws' })]] }],
    },
    { type: 'provider', labels: ['aws'], attributes: [['region', literal(target?.region ?? null)]] },
  ];
}

function resourceBlock(resource: Resource, all: Resource[], references: References, variables: Variables): HclBlock {
  const { address, kind, members, preventDestroy } = resource;
  const keys = members.map(({ key }) => key);
  const { attributes, blocks } = bodyOf(
    members.map((member) => terraformArgs(kind.type, member)),
    terraformShapes(resource),
    { keys, resolve: (argument, text) => references.resolve(address, argument, text) },
    { paths: terraformPaths(resource.sensitive), declare: (what, form) => variables.declare(address, what, form) },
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
  // An import cannot read it, so Terraform would plan to set it.
  delete shapes.user_data_replace_on_change;
  for (const disk of DISK_BLOCKS.map((name) => shapes[name])) {
    if (disk && 'fields' in disk && shapes.volume_tags) disk.fields.tags = shapes.volume_tags;
  }
  return shapes;
}

function noticesOn(resource: Resource): string[] {
  const { address, origin, members, isReshaped } = resource;
  const unfinished = members.filter((member) => member.unfinished).map(({ key }) => key);
  return [
    ...(flattened(origin) === origin ? [] : [`${origin}: an export has no modules, so it becomes ${address}.`]),
    ...(members.some(({ args }) => args.user_data_replace_on_change === true)
      ? [`${address}: user_data_replace_on_change is left out, as an import cannot read it. Add it with user_data.`]
      : []),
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
