// Addresses as Terraform writes them: `module.service["api"].TYPE.NAME[0]`. A block's has no key at its end.
import { byteLength } from './json.js';
import { type Key, memberAddress } from './keys.js';

/** `module.NAME`, `TYPE.NAME` or `data.TYPE.NAME`, with its key. */
export type AddressStep = { name: string; key: Key };

const STEP =
  /((?:data\.)?[^.[\]\s"]+\.[^.[\]\s"]+)(?:\[\s*(\d+|"(?:[^"\\\n\r\t]|\\["\\bfnrt]|\\u[\da-fA-F]{4})*")\s*\])?(?:\.(?!$)|$)/guy;

/** Undefined where the text is no address. All steps but the last are modules. */
export function parseAddress(text: string): AddressStep[] | undefined {
  const matches = [...text.matchAll(STEP)];
  const steps = matches.map(
    ([, name = '', key]): AddressStep => ({
      name,
      key: key === undefined ? null : key.startsWith('"') ? String(JSON.parse(key)) : Number(key),
    }),
  );
  const isWhole = text !== '' && matches.map(([step]) => step).join('') === text;
  return isWhole && steps.slice(0, -1).every(isModule) ? steps : undefined;
}

export function isModule({ name }: AddressStep): boolean {
  return name.startsWith('module.');
}

export function formatAddress(steps: readonly AddressStep[]): string {
  return steps.map(({ name, key }) => memberAddress(name, key)).join('.');
}

/** The full name of what a module calls `name`. The root module has no address. */
export function inModule(module: string | undefined, name: string): string {
  return module ? `${module}.${name}` : name;
}

/** With no keys, it stands for the block in every copy of its module. */
export function withoutKeys(address: string): string {
  return address.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]"]*)\]/g, '');
}

/** An address that is too long for a tag or a workflow ID keeps its start and its type, and ends in a digest. */
export function shortened(address: string, mostBytes: number): string {
  if (byteLength(address) <= mostBytes) return address;
  // FNV-1a, as a workflow has no other.
  let digest = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(address))
    digest = BigInt.asUintN(64, (digest ^ BigInt(byte)) * 0x100000001b3n);
  const end = `~.${address.split('.').at(-2)}.${digest.toString(16)}`;
  const start = [...address.slice(0, mostBytes)];
  while (start.length > 0 && byteLength(start.join('') + end) > mostBytes) start.pop();
  return start.join('') + end;
}

/** In the place of a key, it stands for the copies of a module while their keys are not known. */
export const ANY_KEY = '[*]';
