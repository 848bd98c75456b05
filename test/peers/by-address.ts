// Makes what two tools have made on two simulators comparable, by naming everything after its address.
import { canonical, isObject, type Json } from '../../src/model/json.js';

/** Each member's ID, by its address. */
export type Members = Record<string, string>;

type StateFile = {
  resources: {
    module?: string;
    mode: string;
    type: string;
    name: string;
    instances: { index_key?: string | number; attributes: { id: string } }[];
  }[];
};

export function membersIn(stateText: string): Members {
  const { resources }: StateFile = JSON.parse(stateText);
  return Object.fromEntries(
    resources
      .filter(({ mode }) => mode === 'managed')
      .flatMap(({ module, type, name, instances }) =>
        instances.map(({ index_key: key, attributes }) => [
          `${module ? `${module}.` : ''}${type}.${name}${key === undefined ? '' : `[${JSON.stringify(key)}]`}`,
          attributes.id,
        ]),
      ),
  );
}

/** Terraform's and Holdfast's endings of a name with a prefix. */
const MADE_UP = /(?<=-)(\d{18}[0-9a-f]{8}|[0-9a-f]{16})$/;

/**
 * Puts an address in the place of each ID that `names` has, and drops Holdfast's own tags. Of any other ID, such as that
 * of a VPC's default group, only the prefix is left.
 */
export function byAddress(value: unknown, names: Members): Json {
  const addresses = new Map(Object.entries(names).map(([address, id]) => [id, `<${address}>`]));
  const rename = (text: string): string =>
    addresses.get(text) ??
    text
      .replace(/\b([a-z]+)-[0-9a-f]{17}\b/g, (id, prefix) => addresses.get(id) ?? `${prefix}-*`)
      .replace(MADE_UP, '*');
  return JSON.parse(JSON.stringify(value), (key, part) => {
    if (key.startsWith('holdfast:')) return undefined;
    return typeof part === 'string' ? rename(part) : part;
  });
}

/** EC2 lists things in the order that they were made in, which no tool promises. */
export function unordered(value: Json): Json {
  if (Array.isArray(value)) return value.map(unordered).sort((a, b) => canonical(a).localeCompare(canonical(b)));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, unordered(part ?? null)]));
}
