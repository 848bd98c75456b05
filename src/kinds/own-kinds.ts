// A team's kind may be plain JavaScript, and its mistakes must cost neither a resource nor a secret.
import { chunk, flatMapAsync, omit } from 'es-toolkit';
import { HoldfastError } from '../model/error.js';
import { covers } from '../model/paths.js';
import type { ProblemKind } from '../model/problem.js';
import type { Args } from '../model/record.js';
import { IF_UNANSWERED } from '../model/work.js';
import { isProblem, ProblemError } from './errors.js';
import type { Existing, Kind } from './kind.js';
import type { Observation } from './schema.js';
import { sendsSecrets } from './steps.js';

const METHODS = ['create', 'find', 'read', 'remove'] as const;

/**
 * Refuses what would otherwise show only in the middle of an apply, or not at all.
 *
 * @throws HoldfastError
 */
export function checkKind(kind: Kind): Kind {
  const [fault] = faultsOf(kind ?? {});
  if (fault) throw new HoldfastError(`The kind ${kind?.type ?? 'with no type'} ${fault}.`);
  return kind;
}

function faultsOf(kind: Partial<Kind>): string[] {
  const { type, schema, attributes, ifUnanswered, updatable = [], secret = [], steps = [] } = kind;
  const unless = (holds: unknown, fault: string): string[] => (holds ? [] : [fault]);
  const isSet = (name: string): boolean =>
    steps.some((step) => 'act' in step && (covers(step.on, name) || step.on?.some((path) => covers([name], path))));
  return [
    ...unless(/^[a-z][a-z0-9]*(_[a-z0-9]+)+$/.test(type ?? ''), 'needs a type such as dns_record'),
    ...unless(schema?.shape, 'needs a schema, as a zod object'),
    ...unless(attributes?.id, 'needs attributes, with id among them'),
    ...METHODS.flatMap((name) => unless(typeof kind[name] === 'function', `needs a function ${name}`)),
    ...unless(
      ifUnanswered && IF_UNANSWERED.includes(ifUnanswered),
      `needs ifUnanswered, as one of ${IF_UNANSWERED.join(', ')}`,
    ),
    ...unless(
      steps.some((step) => 'until' in step && step.onCreate),
      'needs a step that reads a new member, such as waitUntilReady()',
    ),
    ...unless(new Set(steps.map(({ name }) => name)).size === steps.length, 'has two steps of one name'),
    ...secret.flatMap((name) =>
      unless(
        !updatable.includes(name) || steps.some((step) => sendsSecrets(kind, step) && covers(step.on, name)),
        `has ${name} as secret and updatable, and no step whose "on" has only secrets, which alone is given their text`,
      ),
    ),
    ...updatable.flatMap((name) => unless(isSet(name), `has ${name} as updatable, and no step that sets it`)),
  ];
}

/** The same kind, with what it gives checked before the engine believes it. */
export function guarded(kind: Kind): Kind {
  const reading =
    (read: Kind['read']): Kind['read'] =>
    async (client, members) => {
      const observations = await readExisting(read, client, members);
      // The record holds a digest, so the real value would read as a change, and be shown.
      return withIds(observations, `${kind.type}'s read`).map((seen) => ({
        ...seen,
        args: omit(seen.args, kind.secret ?? []),
      }));
    };
  return {
    ...kind,
    async create(client, request) {
      const made = await kind.create(client, request);
      if (hasIds(made) && made.length > 0) return made;
      // As an unanswered create, what it has made is found by its key.
      throw malformed('unknown', `${kind.type}'s create`);
    },
    find: async (client, attempt) => withIds(await kind.find(client, attempt), `${kind.type}'s find`),
    read: reading(kind.read),
    inspect: kind.inspect && reading(kind.inspect),
    examine: kind.examine && reading(kind.examine),
  };
}

function hasIds(results: { id: string }[]): boolean {
  return Array.isArray(results) && results.every((result) => typeof result?.id === 'string' && result.id !== '');
}

function withIds<T extends { id: string }>(results: T[], what: string): T[] {
  if (hasIds(results)) return results;
  throw malformed('invalid', what);
}

function malformed(kind: ProblemKind, what: string): ProblemError {
  return new ProblemError(kind, 'KindFault', `${what} has to give a list of objects, each with its id as text`);
}

/** A read by ID is apt to throw "not found" for one member, where it should leave that one out. */
async function readExisting(read: Kind['read'], client: unknown, members: Existing<Args>[]): Promise<Observation[]> {
  try {
    return await read(client, members);
  } catch (error) {
    if (!isProblem(error, 'not-found')) throw error;
    if (members.length <= 1) return [];
    return flatMapAsync(chunk(members, Math.ceil(members.length / 2)), (half) => readExisting(read, client, half));
  }
}
