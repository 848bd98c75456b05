import { expect, test } from 'vitest';
import { loadStack } from '../../src/index.js';

const HTTPS = { protocol: 'tcp', from_port: 443, to_port: 443 };
const OPEN = { ...HTTPS, cidr_blocks: ['0.0.0.0/0'] };
const ENTRY = { ...HTTPS, rule_no: 1, action: 'allow', cidr_block: '0.0.0.0/0' };
const RULE = { ...OPEN, security_group_id: 'sg-1', type: 'ingress' };

test.for([
  ['aws_security_group', { name: 'a', name_prefix: 'b' }, 'cannot be set together'],
  ['aws_security_group', { name: 'Default' }, 'is reserved'],
  ['aws_security_group', { description: "it's" }, 'letters, digits'],
  ['aws_security_group', { ingress: HTTPS }, 'a rule needs'],
  ['aws_security_group', { ingress: { ...OPEN, to_port: null } }, 'is required for tcp'],
  ['aws_security_group', { ingress: { ...OPEN, cidr_block: '0.0.0.0/0' } }, 'unknown key'],
  ['aws_security_group', { egress: [OPEN, { ...OPEN, description: 'again' }] }, 'twice'],
  ['aws_security_group_rule', { ...RULE, cidr_blocks: [] }, 'set at least one of'],
  ['aws_security_group_rule', { ...RULE, protocol: 'http' }, 'expected tcp'],
  ['aws_security_group_rule', { ...RULE, to_port: 80 }, 'must not be below'],
  ['aws_security_group_rule', { ...RULE, protocol: 'icmp', from_port: -1, to_port: 0 }, 'must be -1'],
  ['aws_vpc_security_group_ingress_rule', { security_group_id: 'sg-1', ip_protocol: -1 }, 'set exactly one of'],
  ['aws_network_acl', { vpc_id: 'vpc-1', ingress: [ENTRY, { ...ENTRY, action: 'deny' }] }, 'two rules numbered 1'],
  ['aws_network_acl', { vpc_id: 'vpc-1', ingress: { ...ENTRY, icmp_type: 8 } }, 'only for icmp'],
])('%s with %j is refused: %s', async ([type, args, message]) => {
  const load = async () => loadStack({ name: 'rules', region: 'us-east-1', resources: { [`${type}.it`]: args } });
  await expect(load()).rejects.toThrow(message);
});
