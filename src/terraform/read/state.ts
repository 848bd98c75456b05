// Takes addresses and IDs from a state file, and nothing else: the rest can hold secrets.
import { z } from 'zod';
import { EC2_SCHEMAS } from '../../kinds/ec2/schemas.js';
import { MOST_STATE_BYTES } from '../../kinds/remote-state/places.js';
import { type Issue, MOST_ISSUES, StackError } from '../../language/issues.js';
import { didYouMean } from '../../language/suggest.js';
import type { LoadedStack } from '../../load.js';
import { ANY_KEY, withoutKeys } from '../../model/address.js';
import { isObject, own } from '../../model/json.js';
import { memberAddress } from '../../model/keys.js';
import { readTextFile } from '../../text-files.js';
import { parseJson, refusal } from './files.js';

const FORMAT = 4;

const resourceSchema = z.object({
  module: z.string().optional(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
  instances: z.array(
    z.object({
      index_key: z.union([z.number(), z.string()]).optional(),
      status: z.string().optional(),
      deposed: z.string().optional(),
      attributes: z.record(z.string(), z.unknown()).optional(),
      // A state that was upgraded from format 3 has these until its next refresh.
      attributes_flat: z.record(z.string(), z.unknown()).optional(),
    }),
  ),
});
type Resource = z.output<typeof resourceSchema>;

/**
 * To Terraform the ID of these is their name, which may since have passed to another resource. Any other kind's is
 * EC2's, or else is Terraform's own invention, for a kind that an import finds by its arguments.
 */
const EC2_IDS: Record<string, string> = { aws_key_pair: 'key_pair_id', aws_placement_group: 'placement_group_id' };

export interface StateImport {
  /** As `Holdfast.import` takes them. */
  ids: Record<string, string>;
  notices: Issue[];
}

/**
 * Reads what to import into a stack from a Terraform state file.
 *
 * @param partial Passes over the resources that the stack has no block for, instead of refusing.
 * @throws StackError
 */
export function readTerraformState(
  file: string,
  { addresses }: Pick<LoadedStack, 'addresses'>,
  { partial = false } = {},
): StateImport {
  const ids: [string, string][] = [];
  const notices: Issue[] = [];
  const faults: Issue[] = [];
  const about = (address: string, message: string): Issue => ({ file, path: [address], message });
  const uncounted = addresses.filter((address) => address.includes(ANY_KEY)).map(withoutKeys);
  for (const resource of resourcesIn(file)) {
    if (faults.length > MOST_ISSUES) break;
    const { module, type, name, instances } = resource;
    const address = [module ?? [], type, name].flat().join('.');
    if (!addresses.includes(address) && !uncounted.includes(withoutKeys(address))) {
      const reason = whyLacking(type, address, addresses);
      if (partial) notices.push(about(address, `left with Terraform: ${reason}`));
      else faults.push(about(address, `${reason}; --partial leaves it with Terraform`));
      continue;
    }
    for (const { index_key: key = null, status, deposed, attributes_flat, attributes = attributes_flat } of instances) {
      const member = memberAddress(address, key);
      const id = attributes?.[own(EC2_IDS, type) ?? 'id'] || attributes?.id;
      // Once Terraform had let go of the block, nothing would know of this one.
      if (deposed) faults.push(about(member, 'has an old copy that Terraform has yet to delete: apply there first'));
      else if (typeof id !== 'string' || id === '') faults.push(about(member, 'has no ID'));
      else ids.push([member, id]);
      if (status === 'tainted') notices.push(about(member, 'is tainted, and Holdfast takes it as sound'));
    }
  }
  if (faults.length > 0) throw new StackError(faults);
  if (ids.length === 0) throw refusal(file, 'holds none of the resources of this stack');
  return { ids: Object.fromEntries(ids), notices };
}

function resourcesIn(file: string): Resource[] {
  const state = parseJson(readTextFile(file, MOST_STATE_BYTES), file);
  const hint = '"terraform state pull" prints one';
  if (!isObject(state) || typeof state.version !== 'number') throw refusal(file, `is not a state file: ${hint}`);
  if ('backend' in state) throw refusal(file, `holds a backend's settings, and is not a state file: ${hint}`);
  if (state.version !== FORMAT) {
    const reads = `Holdfast reads format ${FORMAT}, which Terraform has written since 0.12`;
    throw refusal(file, `is in state format ${state.version}. ${reads}`);
  }
  const parsed = z.array(resourceSchema).safeParse(state.resources ?? []);
  if (!parsed.success) throw refusal(file, `is damaged at resources.${parsed.error.issues[0]?.path.join('.')}`);
  return parsed.data.filter(({ mode, instances }) => mode === 'managed' && instances.length > 0);
}

function whyLacking(type: string, address: string, addresses: string[]): string {
  if (!EC2_SCHEMAS.some((kind) => kind.type === type)) return `the type ${type} is not supported`;
  return `the stack has no such block${didYouMean(address, addresses)}`;
}
