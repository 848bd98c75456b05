// Holds what is in EC2 against a stack that has been applied.
import { isObject, type JsonObject, mapValues } from '../../src/model/json.js';
import { typeOfAddress } from '../../src/model/keys.js';
import type { Resources } from './catalogue.js';
import { describeThing, fingerprint, type Thing } from './things.js';

/** EC2 holds each member of the stack with its arguments, and nothing else. */
export function departures(resources: Resources, ours: Thing[], variables: Record<string, string>): string[] {
  const references = new Map<unknown, string>([
    ...Object.entries(variables).map(([name, id]) => [id, `\${var.${name}}`] as const),
    ...ours.flatMap(({ id, address }) => (address ? [[id, `\${${address}.id}`] as const] : [])),
    ...ours.flatMap(({ privateIp, address }) =>
      privateIp ? [[`${privateIp}/32`, `\${${address}.private_ip}/32`] as const] : [],
    ),
  ]);
  const asWritten = (value: unknown): unknown =>
    Array.isArray(value)
      ? value.map(asWritten)
      : isObject(value)
        ? mapValues(value, asWritten)
        : (references.get(value) ?? value);
  const has = ({ args }: Thing, wanted: JsonObject): boolean =>
    Object.entries(args).every(
      ([name, is]) => !(name in wanted) || fingerprint(asWritten(is)) === fingerprint(wanted[name]),
    );
  const unmatched = new Set(ours.filter(({ partOf }) => !partOf));

  const shortfalls = Object.entries(resources).flatMap(([address, block]) => {
    const { count = 1, capacity } = block;
    const { min_count: least = count, together = false, fallbacks = [] } = isObject(capacity) ? capacity : {};
    const options = [{}, ...(Array.isArray(fallbacks) ? fallbacks.filter(isObject) : [])];
    const members = Array.from({ length: Number(count) }).flatMap((_, index) => {
      const match = [...unmatched].find(
        (it) =>
          it.type === typeOfAddress(address) &&
          (it.address ?? address) === address &&
          options.some((option) => has(it, argumentsOf({ ...block, ...option }, index))),
      );
      return match && unmatched.delete(match) ? [match] : [];
    });
    const isSplit = together && new Set(members.map(({ args }) => args.instance_type)).size > 1;
    return [
      ...(members.length < Number(least) ? [`only ${members.length} are ${address} ${JSON.stringify(block)}`] : []),
      ...(isSplit ? [`${address} runs on more than one option`] : []),
    ];
  });
  const surplus = [...unmatched].map((it) => `the stack has no ${describeThing(it)}`);
  return [...shortfalls, ...surplus].map((line) => `not as applied: ${line}`);
}

/** Tags tell a member's block and not its index, so a reference to the first member stands for any of them. */
function argumentsOf(block: JsonObject, index: number): JsonObject {
  const written = JSON.stringify({ tags: {}, market: block.instance_market_options ? 'spot' : 'on-demand', ...block });
  return JSON.parse(written.replaceAll('${count.index}', `${index}`).replace(/\[(0|count\.index)]\.id}/g, '.id}'));
}
