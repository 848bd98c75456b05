import { AMI } from './world.js';

export const VPC = { 'aws_vpc.main': { cidr_block: '10.0.0.0/16' } };

export const NETWORK = {
  ...VPC,
  'aws_subnet.main': { vpc_id: '${aws_vpc.main.id}', cidr_block: '10.0.1.0/24', availability_zone: 'us-east-1a' },
};

/** Instances in the default VPC. */
export function nodes(args) {
  return { 'aws_instance.node': { ami: AMI, instance_type: 't3.micro', ...args } };
}

/** A VPC, a subnet, and instances in it. */
export function cluster(args) {
  return { ...NETWORK, ...nodes({ subnet_id: '${aws_subnet.main.id}', ...args }) };
}

/** The create call of each block of `cluster`. */
export const CREATES = [
  { action: 'CreateVpc', address: 'aws_vpc.main' },
  { action: 'CreateSubnet', address: 'aws_subnet.main' },
  { action: 'RunInstances', address: 'aws_instance.node' },
];

/** A block that fails at once, when those that it is given have finished. */
export function failingAfter(...addresses) {
  return { 'aws_subnet.doomed': { vpc_id: 'vpc-0000000000000dead', cidr_block: '10.9.0.0/24', depends_on: addresses } };
}

const READS = { CreateVpc: 'DescribeVpcs', CreateSubnet: 'DescribeSubnets', RunInstances: 'DescribeInstances' };

/** Each holds the operation at one moment of a create. */
export const MOMENTS = {
  'before EC2 accepts': (action) => ({ action, kind: 'refuse', code: 'RequestLimitExceeded', times: 'always' }),
  'on its way to': (action) => ({ action, kind: 'stall' }),
  'awaiting the reply to': (action) => ({ action, kind: 'hang' }),
  after: (action) => ({ action: READS[action], kind: 'stall' }),
};
