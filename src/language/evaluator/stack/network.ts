// Unlike Terraform's, these keep an IPv4 address that is mapped into IPv6 in that form, and add any number of bits.
import { type Cidr, formatCidr, parseCidr } from '../../cidr.js';
import { fail } from '../../faults.js';
import { type Builtins, builtin, type Parameter, text } from '../../functions/builtin.js';
import { mismatch } from '../../values/convert.js';
import { ANY, NUMBER, STRING } from '../../values/types.js';
import { describe, tupleOf } from '../../values/value.js';
import { asInteger, integer } from './loose.js';

const block: Parameter<Cidr> = {
  type: STRING,
  read: (argument) => parseCidr(text.read(argument)) ?? fail(`${describe(argument)} is not a CIDR block`),
};

const count: Parameter<number> = {
  type: NUMBER,
  read: (argument) => (asInteger(argument) < 0 ? mismatch('a whole number from 0 up', argument) : asInteger(argument)),
};

const sizeOf = ({ width, length }: Cidr): bigint => 1n << BigInt(width - length);
const addressText = (range: Cidr, first: bigint): string => formatCidr({ ...range, first }).replace(/\/\d+$/, '');

function narrowed(range: Cidr, bits: number): Cidr {
  if (range.length + bits > range.width) fail(`${formatCidr(range)} has no room for ${bits} more bits`);
  return { ...range, length: range.length + bits };
}

export const STACK_NETWORK_FUNCTIONS: Builtins = {
  cidrhost: builtin({ parameters: [block, integer], returns: STRING }, ([range, which]) => {
    const offset = BigInt(which) + (which < 0 ? sizeOf(range) : 0n);
    if (offset < 0n || offset >= sizeOf(range)) fail(`${formatCidr(range)} has no host ${which}`);
    return addressText(range, range.first + offset);
  }),
  cidrnetmask: builtin({ parameters: [block], returns: STRING }, ([range]) =>
    range.width === 32 ? addressText(range, (1n << 32n) - sizeOf(range)) : fail('only IPv4 has netmasks'),
  ),
  cidrsubnet: builtin({ parameters: [block, count, count], returns: STRING }, ([range, bits, which]) => {
    const part = narrowed(range, bits);
    if (which >= 2 ** bits) fail(`${bits} bits cannot number a subnet ${which}`);
    return formatCidr({ ...part, first: range.first + BigInt(which) * sizeOf(part) });
  }),
  cidrsubnets: builtin({ parameters: [block], rest: count, returns: ANY }, ([range], allBits, { spend }) => {
    spend(100 * allBits.length);
    let free = range.first;
    const subnets = allBits.map((bits) => {
      const part = bits < 1 ? fail('each subnet needs at least one more bit') : narrowed(range, bits);
      // Each starts at the first boundary of its size after the one before it.
      const first = ((free + sizeOf(part) - 1n) / sizeOf(part)) * sizeOf(part);
      free = first + sizeOf(part);
      if (free > range.first + sizeOf(range)) fail(`${formatCidr(range)} has no room left for a /${part.length}`);
      return formatCidr({ ...part, first });
    });
    return tupleOf(subnets);
  }),
};
