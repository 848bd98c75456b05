import { expect, test } from 'vitest';
import { loadStack } from '../../src/index.js';

const out = { cidr_block: '0.0.0.0/0', gateway_id: 'igw-1' };

test.for([
  ['aws_route_table', { vpc_id: 'vpc-1', route: [{ cidr_block: '0.0.0.0/0' }] }, 'set exactly one of'],
  ['aws_route_table', { vpc_id: 'vpc-1', route: [{ ...out, nat_gateway_id: 'nat-1' }] }, 'set exactly one of'],
  ['aws_route_table', { vpc_id: 'vpc-1', route: [out, { ...out, gateway_id: 'igw-2' }] }, 'the same cidr_block'],
  ['aws_route_table', { vpc_id: 'vpc-1', route: [{ ...out, gateway_id: 'nat-1' }] }, 'starts with igw-'],
  ['aws_route', { route_table_id: 'rtb-1', destination_cidr_block: '0.0.0.0/0' }, 'set exactly one of'],
  ['aws_eip', { instance: 'i-1', network_interface: 'eni-1' }, 'cannot be set together'],
  ['aws_eip_association', { allocation_id: 'eipalloc-1' }, 'set exactly one of'],
  ['aws_eip_association', { allocation_id: 'eipalloc-1', instance_id: 'i-1', allow_reassociation: true }, 'unknown'],
  ['aws_nat_gateway', { subnet_id: 'subnet-1' }, 'is required unless'],
  ['aws_nat_gateway', { subnet_id: 'subnet-1', connectivity_type: 'private', allocation_id: 'eipalloc-1' }, 'private'],
])('%s refuses %j', ([type, args, message]) => {
  expect(() => loadStack({ name: 'a', region: 'us-east-1', resources: { [`${type}.it`]: args } })).toThrow(message);
});
