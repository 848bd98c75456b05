// Between a provider's state of a resource, and the member that the record holds.
import { createHash } from 'node:crypto';
import { omit } from 'es-toolkit';
import { z } from 'zod';
import { WRITE_ONLY } from '../../language/hosted/arguments.js';
import { holdsSensitive, wireTypeOfAll } from '../../language/hosted/fields.js';
import { fileArgumentOf } from '../../language/hosted/files.js';
import { isMap, type Plain, type PlainMap, UNKNOWN } from '../../language/plain.js';
import { shortened } from '../../model/address.js';
import { HOST_ATTRIBUTE, PROVIDER_ARGUMENT, WRITE_ONLY_ARGUMENT } from '../../model/hosted.js';
import { definedEntries, isObject, type JsonObject, mapValues, pick, stringsIn } from '../../model/json.js';
import { MAX_TAG_VALUE_LENGTH, OwnerTag } from '../../model/tags.js';
import type { Tags } from '../provider.js';
import { redact, withholdTexts } from '../redaction.js';
import type { Connection } from './connection.js';
import { failure } from './faults.js';
import { Resources, type State } from './plugin/resources.js';
import { toStateJson } from './plugin/wire.js';
import type { HostedType } from './schemas.js';

const keptSchema = z.object({
  /** Of the provider that last wrote the state, and of the type's schema in that. */
  version: z.string().optional(),
  schemaVersion: z.number().default(0),
  private: z.string().optional(),
  /** Holdfast's own, which the attributes never show. */
  tags: z.record(z.string(), z.string()).default({}),
  /** Why its create failed half-way. Terraform would call it tainted. */
  failure: z.string().optional(),
  /** Its create was cut short, so an update may have the rest to do. */
  isUnfinished: z.boolean().optional(),
  /** The attributes are as a state file has them. */
  isRaw: z.boolean().optional(),
});
export type Kept = z.output<typeof keptSchema>;

export function keptIn(attributes: JsonObject): Kept {
  return keptSchema.parse(attributes[HOST_ATTRIBUTE] ?? {});
}

const OWNER_KEYS: string[] = Object.values(OwnerTag);
const TAG_MAPS = ['tags', 'tags_all'];

export function ownerTagsIn({ values }: State): Tags {
  const tags = isObject(values.tags_all) ? values.tags_all : {};
  return mapValues(pick({ ...tags, ...(isObject(values.tags) && values.tags) }, OWNER_KEYS), String);
}

/** The write-only arguments and the file's content, where the call that is being made sends them. */
export function revealedIn({ [WRITE_ONLY_ARGUMENT]: text }: PlainMap): JsonObject {
  return typeof text === 'string' && text.startsWith('{') ? JSON.parse(text) : {};
}

/** One hosted type on one connection. */
export class Records {
  readonly resources: Resources;

  constructor(
    readonly hosted: HostedType,
    readonly connection: Connection,
  ) {
    this.resources = new Resources(connection.plugin, hosted.type, hosted.schema);
  }

  /** Most services take far fewer characters in a tag than EC2 does. */
  spelled(tags: Tags): Tags {
    if (!this.hosted.way.isTagged) return {};
    const escaped = (text: string): string =>
      text.replace(/[^\w.:/+@-]/gu, (other) => `=${Buffer.from(other).toString('hex')}`);
    return this.hosted.way.isEc2
      ? tags
      : mapValues(tags, (value) => shortened(escaped(value), MAX_TAG_VALUE_LENGTH).replace(/[^\w.:/+@=-]/g, '-'));
  }

  /** The arguments as the provider takes them. A write-only one that has not been revealed is given as `unrevealed`. */
  configOf(args: PlainMap, tags: Tags, unrevealed: Plain = null): PlainMap {
    const own = omit(args, [WRITE_ONLY_ARGUMENT, PROVIDER_ARGUMENT]);
    const revealed: JsonObject = omit(revealedIn(args), [fileArgumentOf(this.hosted) ?? '']);
    withholdTexts(stringsIn(revealed));
    const config = mapValues(own, (value, name) =>
      value === WRITE_ONLY && this.hosted.schema.fields[name]?.writeOnly ? (revealed[name] ?? unrevealed) : value,
    );
    return withTags(config, ['tags'], tags);
  }

  async stateOf(attributes: JsonObject): Promise<State> {
    const { release, schema } = this.hosted;
    const kept = keptIn(attributes);
    const values = withTags(omit(attributes, [HOST_ATTRIBUTE]), TAG_MAPS, kept.tags);
    this.withhold(values);
    if (kept.version === release.version && kept.schemaVersion === schema.version)
      return { values, private: kept.private };
    // Only the provider knows the types of an older schema.
    const raw =
      kept.isRaw || kept.schemaVersion !== schema.version ? values : toStateJson(values, wireTypeOfAll(schema.fields));
    const { state, faults } = await this.resources.upgrade(raw, kept.schemaVersion);
    if (!state || faults.length > 0) throw failure(faults);
    return { ...state, private: kept.private };
  }

  /** @param args Tell a map of no tags from none. */
  attributesOf(
    state: State,
    args: PlainMap,
    marks: Partial<Pick<Kept, 'failure' | 'isUnfinished' | 'tags'>> = {},
  ): JsonObject {
    const { release, schema } = this.hosted;
    this.withhold(state.values);
    const tags = this.hosted.way.isTagged ? ownerTagsIn(state) : {};
    const kept = { version: release.version, schemaVersion: schema.version, private: state.private, tags, ...marks };
    return { ...withoutTags(state.values, tags, args), [HOST_ATTRIBUTE]: Object.fromEntries(definedEntries(kept)) };
  }

  /**
   * Providers' IDs are often plain names, which two types can share, and those of local types need not differ at all.
   * Nor does an import always give the `id` that the create did, and a resource under two IDs would pass for its own twin.
   */
  idOf({ values }: State, attempt: string): string {
    const { type, way } = this.hosted;
    const { place, calls } = this.connection;
    if (way.foundBy === 'nothing' && !type.startsWith('aws_')) return `${type}:${digest(attempt)}`;
    const located = way.locate?.(values, place);
    const key = located && 'key' in located ? located.key : undefined;
    const isByArn = way.foundBy === 'search' && !way.isEc2;
    const given = stringsIn(isByArn ? [values.arn, values.id] : [values.id, values.arn]).find(Boolean);
    const whole = isObject(key) ? undefined : (key ?? given);
    if (whole && way.isTagged && (way.isEc2 || whole.startsWith('arn:')) && redact(whole) === whole) return whole;
    const name =
      (isObject(key) ? stringsIn(mapValues(omit(key, ['region']), String)).join('/') : key) || given || digest(attempt);
    const { account, region } = calls.context.target;
    const where = [place.account !== account && place.account, place.region !== region && place.region].filter(Boolean);
    return `${type}:${redact(name) === name ? name : digest(name)}${where.map((part) => `@${part}`).join('')}`;
  }

  private withhold(values: JsonObject): void {
    const { fields } = this.hosted.schema;
    for (const [name, field] of Object.entries(fields))
      if (field.sensitive && holdsSensitive(field, values[name])) withholdTexts(stringsIn(values[name]));
  }
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

function withTags<T extends PlainMap>(values: T, maps: string[], tags: Tags): T {
  if (Object.keys(tags).length === 0) return values;
  const added = maps.map((name) => {
    const map = values[name];
    return [name, map === UNKNOWN ? map : { ...(isMap(map) && map), ...tags }];
  });
  return { ...values, ...Object.fromEntries(added) };
}

export function withoutTags<T extends PlainMap>(values: T, tags: Tags, args: PlainMap): T {
  if (Object.keys(tags).length === 0) return values;
  const rest = TAG_MAPS.map((name) => {
    const map = values[name];
    const own = isMap(map) ? omit(map, OWNER_KEYS) : map;
    return [
      name,
      name === 'tags' && args.tags === undefined && isMap(own) && Object.keys(own).length === 0 ? null : own,
    ];
  });
  return { ...values, ...Object.fromEntries(rest) };
}
