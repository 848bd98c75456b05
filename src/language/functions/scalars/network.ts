import { isIPv6 } from 'node:net';
import { type Cidr, parseCidr } from '../../cidr.js';
import { fail, UnsupportedError } from '../../faults.js';
import { mismatch } from '../../values/convert.js';
import { listType, NUMBER, STRING } from '../../values/types.js';
import { describe, listOf } from '../../values/value.js';
import { type Builtins, builtin, integer, number, type Parameter, text } from '../builtin.js';
import { bigIntOf } from './format-numbers.js';

/** Terraform reads `010` as ten, in a length or in a part of an IPv4 address. */
function parseBlock(written: string): Cidr | undefined {
  const [, address, length] = /^([\da-f:.]+)\/(\d+)$/i.exec(written) ?? [];
  if (address === undefined) return undefined;
  const groups = address.split(':').map((group) => group.replace(/(?<=^|\.)0+(?=[\da-f])/gi, ''));
  const dotted = groups.at(-1) ?? '';
  if (groups.length === 1) return parseCidr(`${dotted}/${Number(length)}`);
  if (!isIPv6(groups.join(':'))) return undefined;
  // The library would take ::1.2.3.4 for ::ffff:1.2.3.4.
  const last = dotted.includes('.') ? parseCidr(`${dotted}/32`)?.first : undefined;
  if (last !== undefined) groups.splice(-1, 1, (last >> 16n).toString(16), (last & 0xffffn).toString(16));
  return parseCidr(`${groups.join(':')}/${Number(length)}`);
}

const block: Parameter<Cidr> = {
  type: STRING,
  read(argument) {
    const range = parseBlock(text.read(argument)) ?? fail(`${describe(argument)} is not a CIDR block`);
    // Terraform mixes up the two lengths of address here, and gives one from another network.
    if (isMapped(range)) throw new UnsupportedError(`write ${describe(argument)} as the IPv4 block that it stands for`);
    return range;
  },
};

const bigInteger: Parameter<bigint> = {
  type: NUMBER,
  read(argument) {
    const given = number.read(argument);
    return given.isInteger() ? bigIntOf(given) : mismatch('a whole number', argument);
  },
};

/** Go writes an IPv4 address that is mapped into IPv6 as the IPv4 address alone. */
function isMapped({ width, first }: Cidr): boolean {
  return width === 128 && first >> 32n === 0xffffn;
}

function addressText(range: Cidr): string {
  const parts = (count: number, bits: number): bigint[] =>
    Array.from({ length: count }, (_, at) => BigInt.asUintN(bits, range.first >> BigInt(bits * (count - 1 - at))));
  if (range.width === 32 || isMapped(range)) return parts(4, 8).join('.');
  const groups = parts(8, 16).map((group) => group.toString(16));
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

function blockText(range: Cidr): string {
  return `${addressText(range)}/${isMapped(range) ? range.length - 96 : range.length}`;
}

function sizeOf({ width, length }: Cidr): bigint {
  return 1n << BigInt(width - length);
}

function narrowed(range: Cidr, bits: number): Cidr {
  if (range.length + bits < 0) fail(`${blockText(range)} does not have ${-bits} bits to lose`);
  if (range.length + bits > range.width) fail(`${blockText(range)} has no room for ${bits} more bits`);
  return { ...range, length: range.length + bits };
}

function subnet(range: Cidr, bits: number, which: bigint): string {
  const part = narrowed(range, bits);
  // Terraform would give a block outside the network.
  if (which < 0n) throw new UnsupportedError('the number of a subnet cannot be negative');
  if (which >> BigInt(Math.max(bits, 0))) fail(`${bits} bits cannot number a subnet ${which}`);
  return blockText({ ...part, first: range.first + which * sizeOf(part) });
}

/** Each starts at the first boundary of its size after the one before it. */
function subnets(range: Cidr, allBits: number[]): string[] {
  let free = range.first;
  return allBits.map((bits) => {
    if (bits < 1) fail('each subnet needs at least one more bit');
    if (bits > 32) fail('a subnet can have at most 32 more bits');
    const part = narrowed(range, bits);
    const first = ((free + sizeOf(part) - 1n) / sizeOf(part)) * sizeOf(part);
    free = first + sizeOf(part);
    if (free > range.first + sizeOf(range)) fail(`${blockText(range)} has no room left for a /${part.length}`);
    return blockText({ ...part, first });
  });
}

/** A negative number counts back from the end of the range. */
function host(range: Cidr, which: bigint): string {
  const offset = which + (which < 0n ? sizeOf(range) : 0n);
  if (offset < 0n || offset >= sizeOf(range)) fail(`${blockText(range)} has no host ${which}`);
  return addressText({ ...range, first: range.first + offset });
}

function netmask(range: Cidr): string {
  return range.width === 32
    ? addressText({ ...range, first: (1n << 32n) - sizeOf(range) })
    : fail('only IPv4 has netmasks');
}

export const NETWORK_FUNCTIONS: Builtins = {
  cidrhost: builtin({ parameters: [block, bigInteger], returns: STRING }, ([range, which]) => host(range, which)),
  cidrnetmask: builtin({ parameters: [block], returns: STRING }, ([range]) => netmask(range)),
  cidrsubnet: builtin({ parameters: [block, integer, bigInteger], returns: STRING }, ([range, bits, which]) =>
    subnet(range, bits, which),
  ),
  cidrsubnets: builtin(
    { parameters: [block], rest: integer, returns: listType(STRING) },
    ([range], bits, { spend }) => {
      spend(100 * bits.length);
      return listOf(STRING, subnets(range, bits));
    },
  ),
};
