// A stack's outputs, which are evaluated from its record whenever they are asked for.
import type { Catalog } from '../../kinds/catalog.js';
import { definedEntries, type Json, jsonBytes } from '../../model/json.js';
import type { StackRecord } from '../../model/record.js';
import { type Outputs, resourceValues } from '../../model/references.js';
import { MASK } from '../../model/sensitive.js';
import type { Bound } from '../../model/source.js';
import { StackError } from '../issues.js';
import { LIMITS } from '../limits.js';
import { isKnown } from '../plain.js';
import { toPlain } from '../values/plain.js';
import { allMarksOf } from '../values/value.js';
import { evaluationOf } from './sources.js';

/** Outputs travel in every account, which has to fit one payload beside the record. */
const MAX_OUTPUT_BYTES = LIMITS.bytes / 4;

export interface OutputOptions {
  /** Needed where anything is in Terraform's dialect. */
  catalog?: Catalog;
  /** Gives sensitive values as they are. */
  reveal?: boolean;
}

export function outputsOf({ outputs: source, blocks }: StackRecord, options?: OutputOptions): Outputs {
  return source
    ? evaluateOutputs({ source, resources: resourceValues(source, blocks) }, options)
    : { values: {}, missing: [], sensitive: [] };
}

export function evaluateOutputs(bound: Bound, { catalog, reveal }: OutputOptions = {}): Outputs {
  const { source } = bound;
  const own = definedEntries(source.templates).map(([name, template]) => [
    `output.${name}`,
    { dialect: source.dialect, template },
  ]);
  const definitions = { ...source.definitions, ...Object.fromEntries(own) };
  const evaluation = evaluationOf({ ...bound, source: { ...source, definitions } }, catalog);
  const [missing, sensitive]: [string[], string[]] = [[], []];
  let bytes = 0;
  const values = Object.keys(source.templates).flatMap((name): [string, Json][] => {
    try {
      const value = evaluation.named(`output.${name}`);
      const plain = toPlain(value);
      if (!isKnown(plain)) return [];
      if (bytes + jsonBytes(plain) > MAX_OUTPUT_BYTES)
        throw StackError.at(['outputs', name], 'outputs are limited to 256 KiB');
      bytes += jsonBytes(plain);
      if (allMarksOf(value) !== 0) sensitive.push(name);
      return [[name, allMarksOf(value) !== 0 && !reveal ? MASK : plain]];
    } catch (error) {
      if (!(error instanceof StackError)) throw error;
      missing.push(error.message);
      return [];
    }
  });
  const { results } = evaluation.world.functions;
  return { values: Object.fromEntries(values), missing, sensitive, ...(source.releases && { results }) };
}
