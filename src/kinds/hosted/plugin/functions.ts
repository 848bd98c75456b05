// Calls providers' functions. They are pure, so they need no configuration, and a result holds for any stack.
import { isKnown } from '../../../language/plain.js';
import { canonical, type Json } from '../../../model/json.js';
import { Pending } from '../../pending.js';
import { Pool } from './pool.js';
import { PluginProcess } from './process.js';
import type { Schemas } from './schemas.js';
import { fromWire, toWire } from './wire.js';

type Result = { value: Json } | { fault: string };

/** Far more than one pass over a stack can need. */
const MOST_KEPT = 100_000;

const PATIENCE_MS = 30_000;

export class FunctionCaller {
  private readonly pool = new Pool();
  private readonly results = new Map<string, Result>();

  /** @throws Pending */
  call(source: string, { program = '', index }: Schemas & { program?: string }, name: string, args: Json[]): Result {
    const key = canonical([program, name, args]);
    const known = this.results.get(key);
    if (known) return known;
    const { parameters = [], rest, returns = 'dynamic' } = index.functions[name] ?? {};
    const values = args.map((value, at) => toWire(value, (parameters[at] ?? rest)?.type ?? 'dynamic'));
    const launch = { name: `the provider ${source}`, program, environment: {}, patienceMs: PATIENCE_MS };
    const lending = { source, key: program, start: () => PluginProcess.start(launch), until: Date.now() + PATIENCE_MS };
    throw new Pending(
      this.pool.lend(lending, async (plugin) => {
        const { state, error } = await plugin.call('callFunction', { name, values });
        const value = fromWire(state, returns);
        if (this.results.size >= MOST_KEPT) this.results.clear();
        this.results.set(key, error || !isKnown(value) ? { fault: error?.text ?? 'it gave no value' } : { value });
      }),
    );
  }

  close(): void {
    this.pool.close();
  }
}
