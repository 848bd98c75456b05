import ipaddr from 'ipaddr.js';

export interface Cidr {
  /** 32 for IPv4, 128 for IPv6. */
  width: number;
  /** The first address: host bits are cleared, as EC2 clears them. */
  first: bigint;
  length: number;
}

export function parseCidr(text: string): Cidr | undefined {
  // The library also takes forms such as `10/8` and octal parts, which EC2 does not.
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(text) && !ipaddr.IPv6.isValidCIDR(text)) return undefined;
  const [address, length] = ipaddr.parseCIDR(text);
  const bytes = address.toByteArray();
  const hostBits = BigInt(bytes.length * 8 - length);
  const number = bytes.reduce((sum, byte) => (sum << 8n) + BigInt(byte), 0n);
  return { width: bytes.length * 8, first: (number >> hostBits) << hostBits, length };
}

export function formatCidr({ width, first, length }: Cidr): string {
  const bytes = Array.from({ length: width / 8 }, (_, n) => Number((first >> BigInt(width - 8 * (n + 1))) & 0xffn));
  return `${ipaddr.fromByteArray(bytes).toString()}/${length}`;
}

export function cidrsOverlap(a: string, b: string): boolean {
  const [one, other] = [parseCidr(a), parseCidr(b)];
  if (!one || !other || one.width !== other.width) return false;
  const hostBits = BigInt(one.width - Math.min(one.length, other.length));
  return one.first >> hostBits === other.first >> hostBits;
}

export function cidrContains(whole: string, part: string): boolean {
  return cidrsOverlap(whole, part) && (parseCidr(whole)?.length ?? 0) <= (parseCidr(part)?.length ?? 0);
}
