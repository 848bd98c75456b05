import { type Cidr, formatCidr, parseCidr } from '../../cidr.js';
import { asInteger, asText, asWholeNumber, describeValue, type Value } from '../value.js';
import { type Builtins, fail } from './builtin.js';

function asCidr(value: Value | undefined): Cidr {
  return parseCidr(asText(value)) ?? fail(`${describeValue(value)} is not a CIDR block`);
}

function sizeOf({ width, length }: Cidr): bigint {
  return 1n << BigInt(width - length);
}

function narrowed(range: Cidr, bits: number): Cidr {
  if (range.length + bits > range.width) fail(`${formatCidr(range)} has no room for ${bits} more bits`);
  return { ...range, length: range.length + bits };
}

function addressText(range: Cidr, first: bigint): string {
  return formatCidr({ ...range, first }).replace(/\/\d+$/, '');
}

function subnet(range: Cidr, bits: number, number: number): string {
  const part = narrowed(range, bits);
  if (number >= 2 ** bits) fail(`${bits} bits cannot number a subnet ${number}`);
  return formatCidr({ ...part, first: range.first + BigInt(number) * sizeOf(part) });
}

/** Each starts at the first boundary of its size after the one before it. */
function subnets(range: Cidr, allBits: number[]): string[] {
  let free = range.first;
  return allBits.map((bits) => {
    if (bits < 1) fail('each subnet needs at least one more bit');
    const part = narrowed(range, bits);
    const first = ((free + sizeOf(part) - 1n) / sizeOf(part)) * sizeOf(part);
    free = first + sizeOf(part);
    if (free > range.first + sizeOf(range)) fail(`${formatCidr(range)} has no room left for a /${part.length}`);
    return formatCidr({ ...part, first });
  });
}

/** A negative number counts back from the end of the range. */
function host(range: Cidr, number: number): string {
  const offset = BigInt(number) + (number < 0 ? sizeOf(range) : 0n);
  if (offset < 0n || offset >= sizeOf(range)) fail(`${formatCidr(range)} has no host ${number}`);
  return addressText(range, range.first + offset);
}

function netmask(range: Cidr): string {
  return range.width === 32 ? addressText(range, (1n << 32n) - sizeOf(range)) : fail('only IPv4 has netmasks');
}

export const NETWORK_FUNCTIONS: Builtins = {
  cidrhost: { arity: [2], call: ([range, number]) => host(asCidr(range), asInteger(number)) },
  cidrnetmask: { arity: [1], call: ([range]) => netmask(asCidr(range)) },
  cidrsubnet: {
    arity: [3],
    call: ([range, bits, number]) => subnet(asCidr(range), asWholeNumber(bits), asWholeNumber(number)),
  },
  cidrsubnets: { arity: [1, Infinity], call: ([range, ...bits]) => subnets(asCidr(range), bits.map(asWholeNumber)) },
};
