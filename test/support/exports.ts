// Records to export.
import { pack } from '../../src/model/pack.js';
import {
  type Args,
  type BlockRecord,
  emptyBlock,
  emptyRecord,
  type Member,
  type StackRecord,
} from '../../src/model/record.js';

export function member(key: Member['key'], id: string, args: Args, rest?: Partial<Member>): Member {
  return { key, id, madeAt: 0, args, attributes: {}, ...rest };
}

export function block(members: Member[], rest?: Partial<BlockRecord>): BlockRecord {
  return { ...emptyBlock(), members: pack(members), ...rest };
}

export function recordOf(blocks: StackRecord['blocks'], rest?: Partial<StackRecord>): StackRecord {
  return { ...emptyRecord('lab', 'life'), target: { account: '1', region: 'us-east-1' }, blocks, ...rest };
}

const VPC = 'module.net["a b"].aws_vpc.this';
const GROUP = 'module.net[0].module.inner.aws_security_group.web';

function rule(port: number): Args {
  return { protocol: 'tcp', from_port: port, to_port: port, cidr_blocks: [`198.51.100.${port}/32`] };
}

function node(key: number): Member {
  return member(key, `i-${key}`, {
    ami: 'ami-1',
    instance_type: 't3.micro',
    user_data: 'sha256:0',
    user_data_replace_on_change: true,
    tags: { Name: 'plain', Owner: `hush-${key}` },
    volume_tags: { Owner: 'hush-disk' },
    ebs_block_device: key === 0 ? [] : [{ device_name: '/dev/sdf', volume_size: 10, snapshot_id: 'snap-hush' }],
  });
}

/** Each secret has "hush" in it, or is in 198.51.100.0/24. */
export const MODULES_AND_SECRETS: StackRecord = recordOf(
  {
    'aws_vpc.net_a_b_this': block([member(null, 'vpc-1', { cidr_block: '10.0.0.0/16' })]),
    [VPC]: block([member(null, 'vpc-2', { cidr_block: '10.1.0.0/16' })]),
    [GROUP]: block(
      [
        member(
          null,
          'sg-1',
          { vpc_id: 'vpc-2', name_prefix: 'hush-', ingress: [rule(80), rule(81)] },
          { attributes: { name: 'hush-1', description: 'web' } },
        ),
      ],
      { dependsOn: [VPC], sensitive: ['name_prefix', 'name', 'ingress'] },
    ),
    'aws_security_group_rule.ssh': block(
      [member(null, 'sgrule-1', { security_group_id: 'sg-1', type: 'ingress', ...rule(22) })],
      { dependsOn: [GROUP], sensitive: ['cidr_blocks'] },
    ),
    'aws_instance.node': block([node(0), node(1)], {
      dependsOn: [GROUP],
      sensitive: ['user_data', 'tags.Owner', 'volume_tags.Owner', 'ebs_block_device'],
    }),
  },
  {
    outputs: {
      templates: {
        vpc: '${module.net["a b"].id}',
        owner: '${var.owner}',
        size: '${nonsensitive(length(var.owner))}',
        first: '${[aws_instance.node[0].id, var.owner][0]}',
      },
      values: { 'var.owner': 'hush-owner' },
      constraints: { 'var.owner': { sensitive: true } },
      definitions: { 'module.net["a b"].output.id': { module: 'module.net["a b"]', template: '${aws_vpc.this.id}' } },
      calls: { 'module.net': { count: ['a b'], outputs: ['id'] } },
      files: {},
      reads: { [VPC]: { attributes: ['id'], count: null }, 'aws_instance.node': { attributes: ['id'], count: 2 } },
    },
  },
);
