// Puts batches of expressions to `terraform console`, and writes Holdfast's values the way that it writes its own.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { isNumber, Num, numberText } from '../../src/language/values/numbers.js';
import { goQuoted } from '../../src/language/values/sets.js';
import type { Type } from '../../src/language/values/types.js';
import {
  Mapping,
  Mark,
  marksOf,
  Null,
  Sequence,
  typeOf,
  Unknown,
  unmarked,
  type Value,
} from '../../src/language/values/value.js';
import { folderWith } from '../support/folders.js';
import { terraformIn } from './terraform.js';

export const REFUSED = 'refused';

/** The console hides a sensitive value, and all that is sure of an unknown one. These questions bring them out. */
export function probed(expression: string): string {
  const probes = 'it, issensitive(it), it == null, try(nonsensitive(jsonencode(ephemeralasnull(it))), 0)';
  return `[for it in [(\n${expression}\n)] : [${probes}]][0]`;
}

export async function consoleWith(files: Record<string, string>) {
  const terraform = await terraformIn(folderWith(files), undefined, onTestFinished);
  const batch = join(terraform.folder, 'batch.tf');
  const hold = (expressions: string[]): void =>
    writeFileSync(batch, `locals {\nall = {\n${expressions.map((text, at) => `case_${at} = ${text}\n`).join('')}}\n}`);

  /** What it prints for each entry of `local.all`. */
  async function entries(question: string): Promise<string[]> {
    const printed = (await terraform.console(question)).replace(/\n\}\)?\s*$/, '');
    const [, ...pieces] = printed.split(/\n(?: {2}"case_(?=\d+" = )| {4}case_(?=\d+: ))/);
    if (pieces.length === 0) throw new Error(printed.slice(0, 3000));
    const found: string[] = [];
    for (const piece of pieces) found[Number.parseInt(piece, 10)] = piece.replace(/^\d+(" =|:) /, '');
    return found;
  }

  /** Each one's value and type, or REFUSED. It takes three runs, however many there are. */
  async function outcomes(expressions: string[]): Promise<string[]> {
    hold(expressions.map((text) => `can(\n${text}\n)`));
    const verdicts = await entries('local.all');
    hold(expressions.map((text, at) => (verdicts[at] === 'false' ? '0' : probed(text))));
    const [values, types] = await Promise.all([entries('local.all'), entries('type(local.all)')]);
    rmSync(batch);
    return verdicts.map((verdict, at) => (verdict === 'false' ? REFUSED : outcome(values[at], types[at])));
  }
  return { terraform, outcomes };
}

export function outcomeOfProbed(value: Value): string {
  return outcome(valueText(value), typeText(typeOf(value)));
}

function outcome(value: string, type: string): string {
  // Terraform works to 512 bits and Holdfast to 154 digits, so their last few digits differ.
  const rounded = value.replace(/\d[\d.]{140,}/g, (digits) => new Num(digits).toSignificantDigits(150).toFixed());
  return `${rounded.replace(/\n */g, ' ')} of ${type.replace(/\s|,(?=\s*[\]})]|$)/g, '')}`;
}

function valueText(value: Value): string {
  const bare = unmarked(value);
  if (bare instanceof Unknown) return '(known after apply)';
  if (marksOf(value) !== 0) return marksOf(value) & Mark.sensitive ? '(sensitive value)' : '(ephemeral value)';
  if (bare instanceof Null) return nullText(bare.type);
  if (typeof bare === 'string')
    return bare.includes('\n') ? `<<-EOT\n${bare.replaceAll(/^ +/gm, '')}\nEOT` : goQuoted(bare);
  if (!(bare instanceof Sequence || bare instanceof Mapping)) return isNumber(bare) ? numberText(bare) : String(bare);
  const parts =
    bare instanceof Sequence
      ? bare.items.map((item) => `${valueText(item)},`)
      : [...bare.entries].map(([key, part]) => `${valueText(key)} = ${valueText(part)}`);
  const inside = parts.length === 0 ? '' : `\n${parts.join('\n')}\n`;
  const whole = bare instanceof Sequence ? `[${inside}]` : `{${inside}}`;
  return bare.is === 'tuple' || bare.is === 'object' ? whole : `to${bare.is}(${whole})`;
}

function nullText(type: Type): string {
  const friendly = (inner: Type): string =>
    'element' in inner ? `${inner.is} of ${friendly(inner.element)}` : inner.is === 'any' ? 'dynamic' : inner.is;
  if (type.is === 'any') return 'null';
  if ('element' in type) return `to${type.is}(null) /* of ${friendly(type.element)} */`;
  return type.is === 'tuple' || type.is === 'object' ? `null /* ${type.is} */` : `to${type.is}(null)`;
}

function typeText(type: Type): string {
  if ('element' in type) return `${type.is}(${typeText(type.element)})`;
  if (type.is === 'tuple') return `tuple([${type.elements.map(typeText).join()}])`;
  if (type.is !== 'object') return type.is === 'any' ? 'dynamic' : type.is;
  return `object({${[...type.attributes].map(([name, part]) => `${name}:${typeText(part)}`).join()}})`;
}
