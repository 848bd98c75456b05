// A provider's calls for one type, in plain values.
import { wireTypeOfAll } from '../../../language/hosted/fields.js';
import { isKnown, isMap, type Plain, type PlainMap } from '../../../language/plain.js';
import type { WireType } from '../../../model/hosted.js';
import { type Json, type JsonObject, mapValues } from '../../../model/json.js';
import type { Plugin } from './pool.js';
import { configurationOf, proposedState } from './proposal.js';
import type { AttributePath, Identity, Reply } from './protocol.js';
import type { TypeSchema } from './schemas.js';
import { fromWire, toWire } from './wire.js';

export type Path = (string | number)[];

export interface Fault {
  path: Path;
  message: string;
}

/** One resource, as its provider knows it. `private` is in base64. */
export type State = { values: JsonObject; private?: string; identity?: Identity };

export interface Plan {
  prior?: State;
  config: PlainMap;
  values: PlainMap;
  replacing: Path[];
  private?: Uint8Array;
  identity?: Identity;
  faults: Fault[];
}

/** A state can come with faults, and then is as far as the call got. */
export type Outcome = { state?: State; faults: Fault[] };

const ERROR = 1;

export function faultsIn({ diagnostics = [] }: Reply): Fault[] {
  return diagnostics
    .filter(({ severity }) => severity === ERROR)
    .map(({ summary, detail, attribute }) => ({
      path: pathOf(attribute),
      message: [summary, detail].filter(Boolean).join(': ').replace(/\s+/g, ' ').trim(),
    }));
}

function pathOf({ steps = [] }: AttributePath = {}): Path {
  return steps.map(({ name, key, index }) => name ?? key ?? index ?? 0);
}

/** A call that failed half-way can leave values unknown. */
function settled(value: Plain | undefined): Json {
  if (isKnown(value)) return value ?? null;
  return Array.isArray(value) ? value.map(settled) : isMap(value) ? mapValues(value, settled) : null;
}

export class Resources {
  private readonly wireType: WireType;

  constructor(
    private readonly plugin: Plugin,
    readonly type: string,
    readonly schema: TypeSchema,
  ) {
    this.wireType = wireTypeOfAll(schema.fields);
  }

  async validate(args: PlainMap, call: 'validate' | 'validateData' = 'validate'): Promise<Fault[]> {
    return faultsIn(await this.plugin.call(call, { ...this.configured(args), capabilities: { writeOnly: true } }));
  }

  /** @param raw As a state file has it, under an older schema or this one. */
  async upgrade(raw: unknown, version: number): Promise<Outcome> {
    const request = { type: this.type, version, raw: { json: Buffer.from(JSON.stringify(raw)) } };
    return this.outcomeOf(await this.plugin.call('upgrade', request));
  }

  async read(state: State): Promise<Outcome> {
    const request = {
      type: this.type,
      state: this.wire(state.values),
      private: privateOf(state),
      identity: state.identity,
    };
    return this.outcomeOf(await this.plugin.call('read', request));
  }

  async plan(prior: State | undefined, args: PlainMap): Promise<Plan> {
    const config = configurationOf(this.schema.fields, args);
    const reply = await this.plugin.call('plan', {
      type: this.type,
      prior: this.wire(prior?.values ?? null),
      proposed: this.wire(proposedState(this.schema.fields, prior?.values ?? {}, config)),
      config: this.wire(config),
      private: privateOf(prior),
      identity: prior?.identity,
    });
    const values = fromWire(reply.state, this.wireType);
    return {
      prior,
      config,
      values: isMap(values) ? values : {},
      replacing: (reply.requiresReplace ?? []).map(pathOf),
      private: reply.private,
      identity: reply.identity,
      faults: faultsIn(reply),
    };
  }

  async apply({ prior, config, values, private: kept, identity }: Plan): Promise<Outcome> {
    const request = {
      type: this.type,
      prior: this.wire(prior?.values ?? null),
      planned: this.wire(values),
      config: this.wire(config),
      private: kept,
      identity,
    };
    return this.outcomeOf(await this.plugin.call('apply', request));
  }

  async destroy(prior: State): Promise<Outcome> {
    const [type, none] = [this.type, this.wire(null)];
    const request = { type, prior: this.wire(prior.values), planned: none, config: none, private: privateOf(prior) };
    return this.outcomeOf(await this.plugin.call('apply', request));
  }

  /** Reads what has this import ID, or this identity. It has no state if there is no such thing. */
  async import(key: string | JsonObject): Promise<Outcome> {
    const keyType: WireType = ['object', mapValues(this.schema.identity ?? {}, ({ type }) => type)];
    const named = typeof key === 'string' ? { id: key } : { identity: { data: toWire(key, keyType) } };
    const reply = await this.plugin.call('import', { type: this.type, ...named });
    const { state } = this.outcomeOf(reply.imported?.find(({ type }) => type === this.type) ?? {});
    const faults = faultsIn(reply);
    return state && faults.length === 0 ? this.read(state) : { faults };
  }

  async readData(args: PlainMap): Promise<Outcome> {
    return this.outcomeOf(await this.plugin.call('readData', this.configured(args)));
  }

  /** Closes it again at once, so it does not suit what lasts only while it is open, such as a lease or a tunnel. */
  async open(args: PlainMap): Promise<Outcome> {
    const reply = await this.plugin.call('open', this.configured(args));
    const outcome = this.outcomeOf(reply);
    if (outcome.faults.length === 0) await this.plugin.call('close', { type: this.type, private: reply.private });
    return outcome;
  }

  private configured(args: PlainMap): object {
    return { type: this.type, config: this.wire(configurationOf(this.schema.fields, args)) };
  }

  private wire(value: Plain): object {
    return toWire(value, this.wireType);
  }

  private outcomeOf(reply: Reply): Outcome {
    const values = fromWire(reply.state, this.wireType);
    const faults = faultsIn(reply);
    if (!isMap(values)) return { faults };
    const kept = reply.private && Buffer.from(reply.private).toString('base64');
    return { state: { values: mapValues(values, settled), private: kept, identity: reply.identity }, faults };
  }
}

export function privateOf(state: State | undefined): Uint8Array | undefined {
  return state?.private ? Buffer.from(state.private, 'base64') : undefined;
}
