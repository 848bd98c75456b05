// Finds what a create has made, by its identity or by a search for its attempt tag.
import { randomBytes } from 'node:crypto';
import { argumentsFor } from '../../language/hosted/fields.js';
import { isEmpty } from '../../language/plain.js';
import { definedEntries, isObject, type JsonObject, stringsIn } from '../../model/json.js';
import { mayPass } from '../../model/problem.js';
import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import { ProblemError } from '../errors.js';
import type { Attempt } from '../kind.js';
import type { Tags } from '../provider.js';
import { saysAbsent } from './aws/errors.js';
import type { Key } from './aws/ways.js';
import { changesIn } from './changes.js';
import { failure, messageOf } from './faults.js';
import { type Outcome, Resources, type State } from './plugin/resources.js';
import type { TypeSchema } from './plugin/schemas.js';
import { ownerTagsIn, type Records } from './records.js';

const TAGGING_API = 'aws_resourcegroupstaggingapi_resources';

/** What is known of the place of a type that is found by identity, from before its create. */
export type Notes = {
  /** The name that was made up for it. */
  name?: string;
  /** Nothing could be read there, so nothing that is found there proves anything. */
  isUnchecked?: boolean;
  /** What was there, for a type that is a setting of something else, and whether that was just what is asked. */
  former?: JsonObject;
  wasEqual?: boolean;
};

export class Finder {
  constructor(private readonly records: Records) {}

  /** @throws ProblemError if the place is taken */
  async survey(args: Args): Promise<Notes> {
    const { type, way, schema } = this.records.hosted;
    const { naming } = way;
    if (naming && !args[naming.argument]) return { name: naming.prefix(args) + uniqueSuffix() + naming.suffix(args) };
    let state: State | undefined;
    try {
      state = await this.atPlaceOf(args);
    } catch (error) {
      if (!(error instanceof ProblemError) || mayPass(error.problem)) throw error;
      return { isUnchecked: true };
    }
    if (!state) return {};
    // Many of their creates would succeed, and a rollback would then delete what was someone else's.
    if ((way.isTagged && !args.overwrite) || way.holdsData) {
      const owner = ownerTagsIn(state)[OwnerTag.stack];
      const remedy = owner ? `it belongs to the stack ${owner}` : 'import it, or choose another name';
      throw new ProblemError('conflict', 'AlreadyExists', `there is such an ${type} already: ${remedy}`);
    }
    return { former: argumentsFor(schema.fields, state.values), wasEqual: await this.equals(state, args) };
  }

  /** The arguments with the name that was made up for them. */
  named(args: Args, { name }: Notes): Args {
    const { naming } = this.records.hosted.way;
    return naming && name ? { ...args, [naming.argument]: name, [naming.prefixArgument]: undefined } : args;
  }

  /** Never anything that is someone else's. */
  async made({ key, args, notes }: Attempt<Args>): Promise<State[]> {
    const { way } = this.records.hosted;
    const attempt = this.records.spelled({ key: key.replace(/\*$/, '') }).key ?? key;
    const isOurs = (tags: Tags): boolean => {
      const tag = tags[OwnerTag.attempt] ?? '';
      return key.endsWith('*') ? tag.startsWith(attempt) : tag === attempt;
    };
    if (way.foundBy !== 'identity' || key.endsWith('*')) {
      const found = await this.search(OwnerTag.attempt, key.endsWith('*') ? `${attempt}*` : attempt, isOurs);
      return Promise.all(found.map((state) => this.completed(state, args)));
    }
    const there = await this.atPlaceOf(this.named(args, notes));
    if (!there) return [];
    const state = await this.completed(there, args);
    const tags = ownerTagsIn(state);
    if (OwnerTag.attempt in tags) return isOurs(tags) ? [state] : [];
    // Some creates tag in a second call.
    const isProven =
      notes.name !== undefined || (!notes.isUnchecked && !notes.wasEqual && (await this.equals(state, args)));
    return isProven ? [state] : [];
  }

  /** All of its type that has this tag, and whose tags pass `isWanted`. The value can end in `*`. */
  async search(key: string, value: string, isWanted: (tags: Tags) => boolean): Promise<State[]> {
    const { hosted, connection } = this.records;
    if (!hosted.way.isTagged) return [];
    const names = hosted.way.isEc2
      ? ((await connection.taggedInEc2?.(key, value)) ?? []).map((id) => [id])
      : (await this.taggedArns(key, value, isWanted)).map((arn) => importIdsOf(arn, hosted.schema));
    const found: State[] = [];
    for (const candidates of names) {
      for (const id of candidates) {
        const { state, faults } = await this.import(id);
        // A candidate that is no such ID is refused. One that could not be read may be the very one.
        if (faults.length > 0 && mayPass(failure(faults).problem)) throw failure(faults);
        if (!state || faults.length > 0 || !isWanted(ownerTagsIn(state))) continue;
        found.push(state);
        break;
      }
    }
    return found;
  }

  /** Reads what has the identity that these arguments give. */
  async atPlaceOf(args: Args): Promise<State | undefined> {
    const { hosted, connection } = this.records;
    const locator = hosted.way.locate?.(args, connection.place);
    if (!locator) throw new ProblemError('invalid', 'NoIdentity', 'its arguments do not say where it will be');
    const key =
      'key' in locator
        ? locator.key
        : present(await this.lookUp(locator.lookup, locator.query))?.values[locator.attribute];
    return typeof key === 'string' || isObject(key) ? present(await this.import(key)) : undefined;
  }

  import(key: Key): Promise<Outcome> {
    return this.records.resources.import(this.withRegion(key));
  }

  /** An import ID names the resource's region, where that is not its provider's. */
  withRegion(key: Key): Key {
    const { hosted, connection } = this.records;
    const { place, settings } = connection;
    const isElsewhere =
      typeof key === 'string' && 'region' in hosted.schema.fields && place.region !== (settings.region ?? place.region);
    return isElsewhere && !key.endsWith(`@${place.region}`) ? `${key}@${place.region}` : key;
  }

  /** An import lacks the arguments that the service does not show. They are taken as sent, unless a read says otherwise. */
  async completed(state: State, args: Args): Promise<State> {
    const { hosted, resources } = this.records;
    const unread = definedEntries(args).filter(
      ([name]) =>
        Object.hasOwn(state.values, name) && isEmpty(state.values[name]) && !hosted.schema.fields[name]?.writeOnly,
    );
    if (unread.length === 0) return state;
    return (
      present(await resources.read({ ...state, values: { ...state.values, ...Object.fromEntries(unread) } })) ?? state
    );
  }

  private async equals(state: State, args: Args): Promise<boolean> {
    const { records } = this;
    const plan = await records.resources.plan(state, records.configOf(args, {}));
    // The defaults that only the provider knows of are missing from an import too.
    const differs = (name: string): boolean => name in args && !name.startsWith('tags') && state.values[name] !== null;
    return plan.faults.length === 0 && !changesIn(plan).changed.some(differs);
  }

  private lookUp(type: string, query: JsonObject): Promise<Outcome> {
    const { plugin, schemas } = this.records.connection;
    const schema = schemas.of('data', type);
    if (!schema) throw new ProblemError('invalid', 'NoIdentity', `the provider has no lookup ${type}`);
    return new Resources(plugin, type, schema).readData(query);
  }

  private async taggedArns(key: string, value: string, isWanted: (tags: Tags) => boolean): Promise<string[]> {
    const { hosted, connection } = this.records;
    const { partition, region } = connection.place;
    const isGlobal =
      partition === 'aws' && 'region' in connection.schemas.index.settings && !('region' in hosted.schema.fields);
    const { state, faults } = await this.lookUp(TAGGING_API, {
      region: isGlobal ? 'us-east-1' : region,
      tag_filter: [{ key, values: value.endsWith('*') ? null : [value] }],
    });
    if (!state) throw failure(faults);
    return [state.values.resource_tag_mapping_list ?? []]
      .flat()
      .filter(isObject)
      .flatMap((entry) => (isWanted(ownerTagsIn({ values: entry })) ? stringsIn(entry.resource_arn) : []));
  }
}

function present({ state, faults }: Outcome): State | undefined {
  if (faults.length === 0) return state;
  if (saysAbsent(messageOf(faults))) return undefined;
  throw failure(faults);
}

/** A type may take its ARN too, and would then have that as its `id`. So its own form is tried first. */
function importIdsOf(arn: string, { identity = {} }: TypeSchema): string[] {
  const resource = arn.split(':').slice(5).join(':');
  return 'arn' in identity ? [arn] : [resource.replace(/^[^/:]*[/:]/, ''), arn];
}

/** The provider's own form, from which it reads the prefix back: a time of 18 digits, and 8 more in hexadecimal. */
function uniqueSuffix(): string {
  return `${new Date().toISOString().replace(/\D/g, '')}0${randomBytes(4).toString('hex')}`;
}
