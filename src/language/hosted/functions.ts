// Providers' functions, such as `provider::aws::arn_parse`. Only a worker calls them. A client goes by the results that
// it is given, and takes any other for unknown.
import type { Host, Requirement } from '../../kinds/catalog.js';
import type { Release, Results, Signature } from '../../model/hosted.js';
import { canonical, type Json, own } from '../../model/json.js';
import { digestOf } from '../digests.js';
import { fail, UnsupportedError } from '../faults.js';
import { anything, type Builtin, builtin } from '../functions/builtin.js';
import { isKnown } from '../plain.js';
import { didYouMean } from '../suggest.js';
import { convert } from '../values/convert.js';
import { fromPlain, toPlain } from '../values/plain.js';
import { ANY } from '../values/types.js';
import { Unknown, type Value } from '../values/value.js';
import { typeOfWire } from './fields.js';

export function isProviderFunction(name: string): boolean {
  return /^provider::[^:]+::[^:]+$/.test(name);
}

interface Known {
  /** By the provider's local name. */
  releases?: Record<string, Release>;
  results?: Results;
}

export class ProviderFunctions {
  /** Those that have been needed so far. */
  readonly releases: Record<string, Release>;
  readonly results: Results = {};

  /** @param requirementOf Given while a whole stack is at hand, and not only a part that has been taken out of one. */
  constructor(
    private readonly host: Host | undefined,
    private readonly known: Known,
    private readonly requirementOf?: (provider: string) => Requirement,
  ) {
    this.releases = { ...known.releases };
  }

  /** @throws ExpressionError if its provider cannot be had, or has no such function */
  named(fullName: string): Builtin {
    const [, provider = '', name = ''] = fullName.split('::');
    const release = this.host && this.releaseOf(provider);
    const signatures = release && this.host?.functions(release);
    const signature = signatures && own(signatures, name);
    if (release && signatures && !signature)
      throw new UnsupportedError(
        `${release.source} has no function "${name}"${didYouMean(name, Object.keys(signatures))}`,
      );
    const rest = { ...anything, allowsNull: true };
    return builtin({ parameters: [], rest, returns: ANY, mayGiveNull: true }, (_, args) => {
      const key = digestOf(canonical([fullName, args.map(jsonOf)]));
      const sent = signature && conformed(signature, args);
      const given = release && sent && this.host?.call?.(release, name, sent);
      if (given && 'fault' in given) fail(given.fault);
      const result = given ? { value: given.value, type: signature.returns } : own(this.known.results ?? {}, key);
      if (!result) return new Unknown();
      this.results[key] = result;
      return convert(fromPlain(result.value), typeOfWire(result.type));
    });
  }

  private releaseOf(provider: string): Release | undefined {
    const known = own(this.releases, provider);
    if (known || !this.requirementOf) return known;
    const requirement = this.requirementOf(provider);
    const { release, fault } = this.host?.choose(requirement) ?? {};
    if (fault) throw new UnsupportedError(`its functions need the provider ${requirement.source}, ${fault}`);
    if (release) this.releases[provider] = release;
    return release;
  }
}

function jsonOf(value: Value): Json {
  const plain = toPlain(value);
  return isKnown(plain) ? (plain ?? null) : null;
}

function conformed({ parameters, rest }: Signature, args: Value[]): Json[] {
  if (args.length < parameters.length || (args.length > parameters.length && !rest))
    fail(`takes ${rest ? 'at least ' : ''}${parameters.length} argument(s), not ${args.length}`);
  return args.map((argument, at) => {
    const { type = 'dynamic', allowsNull } = parameters[at] ?? rest ?? {};
    const value = jsonOf(convert(argument, typeOfWire(type)));
    return value === null && !allowsNull ? fail(`argument ${at + 1} cannot be null`) : value;
  });
}
