import { Ec2Error, invalidValue } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import { readCidr, readIpv6Cidr } from './cidr.js';
import type { Permission } from './model.js';

type Traffic = Pick<Permission, 'protocol' | 'fromPort' | 'toPort'>;

/** The protocols that have names in a security group, which are also those that have ports. */
const PROTOCOL_NAMES = new Map([
  ['1', 'icmp'],
  ['6', 'tcp'],
  ['17', 'udp'],
  ['58', 'icmpv6'],
]);
const NAMED_PROTOCOLS = new Set(PROTOCOL_NAMES.values());

export const ALL_TRAFFIC: Traffic = { protocol: '-1', fromPort: -1, toPort: -1 };

/** EC2's alphabet for the names and descriptions of groups and rules. */
export function readGroupText(params: Params, name: string): string | undefined {
  const text = params.text(name);
  if (text !== undefined && !/^[\w .:/()#,@[\]+=&;{}!$*-]{0,255}$/.test(text)) {
    throw invalidValue(`Invalid ${name}: use at most 255 characters from a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*`);
  }
  return text;
}

/** Splits `IpPermissions`, or the older top-level form, into single rules. */
export function readPermissions(params: Params): Permission[] {
  if (params.has('IpProtocol')) return [permissionOf(params, readTraffic(params), 'ipv4', 'CidrIp')];
  return params.structs('IpPermissions').flatMap((entry) => {
    const traffic = readTraffic(entry);
    return [
      ...entry.structs('IpRanges').map((peer) => permissionOf(peer, traffic, 'ipv4', 'CidrIp')),
      ...entry.structs('Ipv6Ranges').map((peer) => permissionOf(peer, traffic, 'ipv6', 'CidrIpv6')),
      ...entry.structs('Groups').map((peer) => permissionOf(peer, traffic, 'group', 'GroupId')),
      ...entry.structs('PrefixListIds').map((peer) => permissionOf(peer, traffic, 'prefix-list', 'PrefixListId')),
    ];
  });
}

const FLAT_PEERS = [
  ['ipv4', 'CidrIpv4'],
  ['ipv6', 'CidrIpv6'],
  ['group', 'ReferencedGroupId'],
  ['prefix-list', 'PrefixListId'],
] as const;

/** Reads the single-rule form that ModifySecurityGroupRules takes. */
export function readFlatPermission(params: Params): Permission {
  const [peer, ...others] = FLAT_PEERS.filter(([, name]) => params.has(name));
  if (!peer || others.length > 0) throw invalidValue('A rule must have exactly one source or destination.');
  return permissionOf(params, readTraffic(params), peer[0], peer[1]);
}

/** What makes two rules of one direction the same rule. The description is no part of it. */
export function permissionKey({ protocol, fromPort, toPort, peer }: Permission): string {
  return `peer: ${peer}, ${protocol}, from port: ${fromPort}, to port: ${toPort}`;
}

export function peerOf(permission: Permission, kind: Permission['peerKind']): string | undefined {
  return permission.peerKind === kind ? permission.peer : undefined;
}

/** Merges rules that differ only in their peer, as DescribeSecurityGroups does. */
export function renderPermissions(permissions: readonly Permission[], account: string): XmlFields[] {
  const merged = new Map<string, { traffic: Traffic; members: Permission[] }>();
  for (const permission of permissions) {
    const key = `${permission.protocol}/${permission.fromPort}/${permission.toPort}`;
    const entry = merged.get(key) ?? { traffic: permission, members: [] };
    entry.members.push(permission);
    merged.set(key, entry);
  }
  return [...merged.values()].map(({ traffic: { protocol, fromPort, toPort }, members }) => {
    const peers = (kind: Permission['peerKind'], element: string): XmlFields[] =>
      members
        .filter(({ peerKind }) => peerKind === kind)
        .map(({ peer, description }) => ({ [element]: peer, description }));
    return {
      ipProtocol: protocol,
      ...(NAMED_PROTOCOLS.has(protocol) && { fromPort, toPort }),
      ipRanges: peers('ipv4', 'cidrIp'),
      ipv6Ranges: peers('ipv6', 'cidrIpv6'),
      groups: peers('group', 'groupId').map((group) => ({ ...group, userId: account })),
      prefixListIds: peers('prefix-list', 'prefixListId'),
    };
  });
}

function permissionOf(params: Params, traffic: Traffic, peerKind: Permission['peerKind'], name: string): Permission {
  const description = readGroupText(params, 'Description') || undefined;
  return { ...traffic, peerKind, peer: readPeer(params, peerKind, name), description };
}

function readPeer(params: Params, kind: Permission['peerKind'], name: string): string {
  if (kind === 'ipv4') return readCidr(params, name).text;
  return kind === 'ipv6' ? readIpv6Cidr(params, name) : params.required(name);
}

function readTraffic(params: Params): Traffic {
  const given = params.required('IpProtocol').toLowerCase();
  const protocol = PROTOCOL_NAMES.get(given) ?? given;
  if (!NAMED_PROTOCOLS.has(protocol))
    return { ...ALL_TRAFFIC, protocol: String(params.integer('IpProtocol', -1, 255)) };
  return { protocol, ...(protocol.startsWith('icmp') ? readIcmp(params, protocol) : readPorts(params)) };
}

function readPorts(params: Params): Omit<Traffic, 'protocol'> {
  const fromPort = params.integer('FromPort', 0, 65535);
  const toPort = params.integer('ToPort', 0, 65535);
  if (fromPort === undefined || toPort === undefined) throw invalidValue('TCP and UDP need both a from and a to port.');
  if (fromPort > toPort) throw new Ec2Error('InvalidPermission.Malformed', `Invalid range ${fromPort}-${toPort}.`);
  return { fromPort, toPort };
}

/** For ICMP the two ports are the type and the code. */
function readIcmp(params: Params, protocol: string): Omit<Traffic, 'protocol'> {
  const read = (name: string): number =>
    params.integer(name, -1, 255) ?? (protocol === 'icmpv6' ? -1 : params.missing(name));
  const fromPort = read('FromPort');
  const toPort = read('ToPort');
  if (fromPort === -1 && toPort !== -1) throw invalidValue('With all ICMP types (-1), the code must be -1 too.');
  return { fromPort, toPort };
}
