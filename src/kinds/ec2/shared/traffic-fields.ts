// Protocols and ports, as security groups and network ACLs both take them.

import { type Field, text } from '../../../language/fields.js';
import { own } from '../../../model/json.js';
import { type Fault, needs } from '../../schema.js';

export const DIRECTIONS = ['ingress', 'egress'] as const;
export type Direction = (typeof DIRECTIONS)[number];

const NUMBERS: Record<string, string> = { icmp: '1', tcp: '6', udp: '17', icmpv6: '58' };

export const PROTOCOL_HELP = '`tcp`, `udp`, `icmp`, `icmpv6`, a protocol number, or `-1` or `all` for every protocol.';

/** The normal form in a network ACL. */
export function protocolNumber(protocol: string): string {
  const name = protocol.toLowerCase();
  return name === 'all' ? '-1' : (own(NUMBERS, name) ?? name);
}

/** The normal form in a security group. */
export function protocolName(protocol: string): string {
  const number = protocolNumber(protocol);
  return Object.keys(NUMBERS).find((name) => NUMBERS[name] === number) ?? number;
}

export function protocolField(normal: (protocol: string) => string): Field<string> {
  const isKnown = (number: string): boolean => /^(-1|0|[1-9]\d*)$/.test(number) && Number(number) <= 255;
  return text()
    .refine(
      (given) => isKnown(protocolNumber(given)),
      'expected tcp, udp, icmp, icmpv6, all or a number from -1 to 255',
    )
    .overwrite(normal);
}

export function hasPorts(protocol: string | undefined): boolean {
  return protocol !== undefined && ['tcp', 'udp'].includes(protocolName(protocol));
}

export function isIcmp(protocol: string | undefined): boolean {
  return protocol !== undefined && protocolName(protocol).startsWith('icmp');
}

export type Ports = { from_port?: number; to_port?: number };
export const PORTS = ['from_port', 'to_port'] as const;

export type IsSet = (name: string) => boolean;

/** For TCP and UDP. */
export function portRangeFaults(ports: Ports, isSet: IsSet): Fault[] {
  return [
    ...PORTS.flatMap((name) => [
      ...needs(isSet(name), name, 'is required for tcp and udp'),
      ...needs(ports[name] !== -1, name, 'must be from 0 to 65535 for tcp and udp'),
    ]),
    ...needs((ports.from_port ?? -1) <= (ports.to_port ?? Infinity), 'to_port', 'must not be below from_port'),
  ];
}

/** Holds an inline rule to the checks that a standalone one gets from its kind. */
export function checked<T extends object>(rule: Field<T>, check: (rule: T, isSet: IsSet) => Fault[]): Field<T> {
  return rule.superRefine((value, context) => {
    for (const [name, message] of check(value, (key) => key in value)) {
      context.addIssue({ code: 'custom', path: [name], message });
    }
  });
}
