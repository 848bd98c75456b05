// What an entry of a network ACL matches, whether it is written inline or as a block of its own.
import { z } from 'zod';
import { cidr, type Field, integer, oneOf } from '../../../language/fields.js';
import { exactlyOneOf, type Fault, needs } from '../../schema.js';
import {
  hasPorts,
  type IsSet,
  isIcmp,
  PROTOCOL_HELP,
  portRangeFaults,
  protocolField,
  protocolNumber,
} from './traffic-fields.js';

/** Above this are the fixed entries that deny whatever no other matches. */
export const LAST_RULE_NUMBER = 32766;

export const ruleNumber = integer(1, LAST_RULE_NUMBER).describe('The lowest number that matches decides.');

export const ruleAction: Field<'allow' | 'deny'> = z
  .preprocess((action) => (typeof action === 'string' ? action.toLowerCase() : action), oneOf('allow', 'deny'))
  .describe('What happens to the traffic: `allow` or `deny`.');

export const matchFields = {
  protocol: protocolField(protocolNumber).describe(PROTOCOL_HELP),
  cidr_block: cidr(4).optional().describe('The IPv4 range of the other end.'),
  ipv6_cidr_block: cidr(6).optional().describe('The IPv6 range of the other end.'),
  from_port: integer(-1, 65535)
    .optional()
    .describe('The first port, for tcp and udp. With any other protocol every port matches, whatever this says.'),
  to_port: integer(-1, 65535).optional().describe('The last port, for tcp and udp.'),
  icmp_type: integer(-1, 255).optional().describe('For ICMP: the type, or -1 for all. Left unset, 0.'),
  icmp_code: integer(-1, 255).optional().describe('For ICMP: the code, or -1 for all. Left unset, 0.'),
};

export type Match = z.output<z.ZodObject<typeof matchFields>>;

export function matchFaults(match: Partial<Match>, isSet: IsSet): Fault[] {
  const mayBeIcmp = match.protocol === undefined || isIcmp(match.protocol);
  return [
    ...exactlyOneOf(['cidr_block', 'ipv6_cidr_block'], isSet),
    ...(hasPorts(match.protocol) ? portRangeFaults(match, isSet) : []),
    ...(['icmp_type', 'icmp_code'] as const).flatMap((name) =>
      needs(mayBeIcmp || !match[name], name, 'is only for icmp and icmpv6'),
    ),
  ];
}

/** EC2 keeps ports only for TCP and UDP, and a type and a code only for ICMP. */
export function normalMatch({ protocol, from_port, to_port, icmp_type, icmp_code }: Partial<Match>): Partial<Match> {
  if (protocol === undefined) return {};
  return {
    from_port: hasPorts(protocol) ? from_port : undefined,
    to_port: hasPorts(protocol) ? to_port : undefined,
    icmp_type: isIcmp(protocol) ? (icmp_type ?? 0) : undefined,
    icmp_code: isIcmp(protocol) ? (icmp_code ?? 0) : undefined,
  };
}
