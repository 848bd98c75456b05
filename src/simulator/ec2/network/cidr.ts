import ipaddr from 'ipaddr.js';
import { Ec2Error } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';

/** An IPv4 range, with its host bits cleared as EC2 clears them. */
export class Cidr {
  readonly text: string;
  readonly prefixLength: number;
  readonly first: number;
  readonly last: number;

  constructor(text: string) {
    const network = ipaddr.IPv4.networkAddressFromCIDR(text);
    this.prefixLength = ipaddr.IPv4.parseCIDR(text)[1];
    this.text = `${network}/${this.prefixLength}`;
    this.first = ipToNumber(network.toString());
    this.last = this.first + 2 ** (32 - this.prefixLength) - 1;
  }

  has(address: number): boolean {
    return this.first <= address && address <= this.last;
  }

  contains(other: Cidr): boolean {
    return this.has(other.first) && this.has(other.last);
  }

  overlaps(other: Cidr): boolean {
    return this.first <= other.last && other.first <= this.last;
  }
}

export function readCidr(params: Params, name: string): Cidr {
  const text = params.required(name);
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(text)) throw params.invalid(name);
  return new Cidr(text);
}

export function readIpv6Cidr(params: Params, name: string): string {
  const text = params.required(name);
  if (!ipaddr.IPv6.isValidCIDR(text)) throw params.invalid(name);
  return `${ipaddr.IPv6.networkAddressFromCIDR(text).toRFC5952String()}/${ipaddr.IPv6.parseCIDR(text)[1]}`;
}

/** The `CidrBlock` of a VPC or a subnet, which must be /16 to /28. */
export function readNetworkCidr(params: Params, rangeErrorCode: string): Cidr {
  const cidr = readCidr(params, 'CidrBlock');
  if (cidr.prefixLength < 16 || cidr.prefixLength > 28) {
    throw new Ec2Error(rangeErrorCode, `The CIDR '${cidr.text}' is invalid.`);
  }
  return cidr;
}

export function readIp(params: Params, name: string): string | undefined {
  const text = params.text(name);
  if (text !== undefined && !ipaddr.IPv4.isValidFourPartDecimal(text)) throw params.invalid(name);
  return text;
}

export function ipToNumber(ip: string): number {
  return ipaddr.IPv4.parse(ip).octets.reduce((value, octet) => value * 256 + octet);
}

export function numberToIp(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join('.');
}
