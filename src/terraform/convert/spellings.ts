// Older and other ways of writing a block, put in the one way that a stack has.

import { type Expression, ExpressionError } from '../../language/expression/syntax.js';
import type { Json, JsonObject } from '../../model/json.js';
import { bodiesIn, type SourceBlock } from '../read/configuration.js';
import { expressionOf } from '../read/values.js';

/** Arguments that Holdfast lacks, with the value at which they ask for nothing that it does not do anyway. */
export const IDLE_VALUES: Record<string, Json> = {
  all_availability_zones: false,
  allow_reassociation: false,
  assign_generated_ipv6_cidr_block: false,
  assign_ipv6_address_on_creation: false,
  block_duration_minutes: 0,
  disable_api_stop: false,
  disable_api_termination: false,
  enable_classiclink: false,
  enable_classiclink_dns_support: false,
  enable_dns64: false,
  enable_network_address_usage_metrics: false,
  final_snapshot: false,
  get_password_data: false,
  hibernation: false,
  include_deprecated: false,
  instance_initiated_shutdown_behavior: 'stop',
  ipv6_address_count: 0,
  multi_attach_enabled: false,
  private_dns_hostname_type_on_launch: 'ip-name',
  skip_destroy: false,
  source_dest_check: true,
  stop_instance_before_detaching: false,
  tenancy: 'default',
  user_data_replace_on_change: true,
  vpc: true,
};

/** Arguments that only steer Terraform, and why each can go whatever its value. */
export const TERRAFORM_ONLY: Record<string, string> = {
  connection: 'Holdfast does not log in to instances',
  revoke_rules_on_delete: 'Holdfast itself removes the rules by which its groups hold each other',
};

export function respelled({ type, labels: [kind], body }: SourceBlock): JsonObject {
  if (type === 'resource') {
    return kind === 'aws_instance' || kind === 'aws_spot_instance_request' ? respelledInstance(body) : body;
  }
  if (kind === 'aws_subnet_ids') return asFilter(body, 'vpc_id', 'vpc-id');
  return kind === 'aws_vpc' || kind === 'aws_subnet' ? asFilter(body, 'state', 'state') : body;
}

function asFilter(body: JsonObject, argument: string, name: string): JsonObject {
  const { [argument]: value, ...rest } = body;
  return value === undefined ? body : { ...rest, filter: [{ name, values: [value] }, ...bodiesIn(body.filter)] };
}

function respelledInstance(written: JsonObject): JsonObject {
  const body = { ...written };
  const move = (from: string, to: string, value: Json | undefined): void => {
    if (value === undefined || to in body) return;
    delete body[from];
    body[to] = value;
  };
  const encoded = parsed(body.user_data_base64);
  if (encoded?.is === 'call' && ['base64encode', 'filebase64'].includes(encoded.name)) {
    move('user_data_base64', 'user_data', body.user_data_base64);
  }
  move('security_groups', 'vpc_security_group_ids', groupIds(body.security_groups));

  const [{ tags, ...rootDisk } = {}] = bodiesIn(body.root_block_device);
  if (tags !== undefined && !('volume_tags' in body) && !('ebs_block_device' in body) && !('dynamic' in body)) {
    return { ...body, root_block_device: rootDisk, volume_tags: tags };
  }
  return body;
}

/** A fault is reported where the value is converted. */
export function parsed(value: Json | undefined): Expression | undefined {
  try {
    return value === undefined ? undefined : expressionOf(value);
  } catch (error) {
    if (error instanceof ExpressionError) return undefined;
    throw error;
  }
}

/** `security_groups` takes names or IDs. It converts where each is plainly an ID, or the name of a known group. */
function groupIds(groups: Json | undefined): Json | undefined {
  if (!Array.isArray(groups)) return undefined;
  const ids = groups.map((group) =>
    String(group).replace(/^(\$\{\s*(data\.)?aws_security_group\.[^}]*)\.name\s*\}$/, '$1.id}'),
  );
  return ids.every((id) => /^sg-\w+$|\.id\s*\}$/.test(id)) ? ids : undefined;
}
