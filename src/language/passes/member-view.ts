// What a reference sees of a member of a block or of a lookup.
import { difference, uniq } from 'es-toolkit';
import type { BlockSchema } from '../../kinds/schema.js';
import type { Fields } from '../../model/hosted.js';
import { pick } from '../../model/json.js';
import { UnsupportedError } from '../faults.js';
import { completed, holdsSensitive, typeOfWire, wireTypeOf } from '../hosted/fields.js';
import { isMap, type Plain, type PlainMap } from '../plain.js';
import { nativeNames, providerAttribute, providerAttributes } from '../provider/view.js';
import { didYouMean } from '../suggest.js';
import { convert } from '../values/convert.js';
import { markIncomplete } from '../values/incomplete.js';
import { fromPlain } from '../values/plain.js';
import { Mapping, Mark, objectOf, Sequence, type Value, withMarks } from '../values/value.js';
import { isRemoteState, stateOutputs } from './remote-state.js';

export interface View {
  name: string;
  /** Set where it is to be seen as Terraform's provider has it. */
  kind?: BlockSchema;
  /** Set where a provider serves it. */
  fields?: Fields;
  /** Set where only that one is read. */
  attribute?: string;
  sensitive: readonly string[];
  inherited?: readonly string[];
  region?: string;
}

/** The names that a reference to a member of this kind can read in a stack file. */
export function readableNames(kind: BlockSchema): string[] {
  return uniq([...Object.keys(kind.attributes), ...Object.keys(kind.schema.shape)]);
}

export function memberView({
  name,
  kind: native,
  fields,
  attribute,
  sensitive,
  inherited = [],
  region,
}: View): (member: Plain) => Value {
  const kind = fields ? undefined : native;
  const all = fields ? Object.keys(fields) : kind && providerAttributes(kind);
  const read = (member: PlainMap, one: string): Value => {
    const field = fields?.[one];
    if (field) {
      const value = convert(fromPlain(completed(field, member[one] ?? null)), typeOfWire(wireTypeOf(field)));
      return holdsSensitive(field, member[one]) ? withMarks(value, Mark.sensitive) : marked(value, [one], sensitive);
    }
    if (one === 'outputs' && isRemoteState(name)) return stateOutputs(member, sensitive);
    if (!kind) return marked(fromPlain(member[one]), [one], sensitive);
    const { tags } = member;
    const seen =
      one === 'tags' && isMap(tags) ? { tags: pick(tags, difference(Object.keys(tags), inherited)) } : member;
    const value = providerAttribute(kind, seen, one, { region });
    if (value instanceof Sequence)
      markBlocks(value, `${name}.${one}`, kind.terraform?.computedBlocks?.includes(one) ?? false);
    return marked(value, nativeNames(kind, one), sensitive);
  };
  return (member) => {
    if (!isMap(member)) return fromPlain(member);
    if (attribute !== undefined && all && !all.includes(attribute)) {
      throw Object.assign(
        new UnsupportedError(
          `${name} has no attribute "${attribute}"${fields ? '' : ' in Holdfast'}${didYouMean(attribute, all)}`,
        ),
        { near: name },
      );
    }
    const present = all ?? Object.keys(member);
    const names = attribute !== undefined && present.includes(attribute) ? [attribute] : present;
    const whole = objectOf(names.map((one) => [one, read(member, one)]));
    if (kind) markIncomplete(whole, name);
    return whole;
  };
}

/** The provider fills in a computed block that the file leaves out, and adds attributes to those that it has. */
function markBlocks(blocks: Sequence, name: string, isComputed: boolean): void {
  if (!isComputed) return;
  if (blocks.items.length === 0) markIncomplete(blocks, name);
  for (const block of blocks.items) if (block instanceof Mapping) markIncomplete(block, name);
}

function marked(value: Value, sources: string[], sensitive: readonly string[]): Value {
  const paths = sensitive.filter((path) => sources.includes(path.split('.', 1)[0] ?? ''));
  if (paths.length === 0) return value;
  if (!(value instanceof Mapping) || paths.some((path) => !path.includes('.'))) return withMarks(value, Mark.sensitive);
  const keys = paths.map((path) => path.slice(path.indexOf('.') + 1));
  const entries = [...value.entries].map(([key, part]): [string, Value] => [
    key,
    withMarks(part, keys.includes(key) ? Mark.sensitive : 0),
  ]);
  return new Mapping(value.is, entries, value.element);
}
