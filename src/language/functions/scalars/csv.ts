import { fail } from '../../faults.js';
import { ANY, objectType, STRING } from '../../values/types.js';
import { describe, listOf, objectOf, type Value } from '../../values/value.js';
import { type Builtins, builtin, text } from '../builtin.js';
import type { Spend } from './characters.js';

const STEPS_A_FIELD = 30;

/** RFC 4180, but lines can end in LF alone, and empty ones are passed over. */
function rowsOf(written: string, spend: Spend): string[][] {
  const source = written.replace(/\r(\n|$)/g, '$1');
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;
  const rows: string[][] = [];
  let row: string[] = [];
  while (field.lastIndex < source.length || row.length > 0) {
    spend(STEPS_A_FIELD);
    const at = field.lastIndex;
    const [whole, quoted, plain = '', end] =
      field.exec(source) ?? fail(`line ${source.slice(0, at).split('\n').length} has a quote out of place`);
    if (whole === '\n' && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

function decode(source: string, spend: Spend): Value {
  const [names = fail('the line of column names is missing'), ...rows] = rowsOf(source, spend);
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) fail(`two columns are named ${describe(name)}`);
    seen.add(name);
  }
  const objects = rows.map((row, at) =>
    row.length === names.length
      ? objectOf(names.map((name, column) => [name, row[column] ?? '']))
      : fail(`row ${at + 1} has ${row.length} field(s), not ${names.length}`),
  );
  return listOf(objectType(names.map((name) => [name, STRING])), objects);
}

export const CSV_FUNCTIONS: Builtins = {
  csvdecode: builtin({ parameters: [text], returns: ANY }, ([source], _, { spend }) => decode(source, spend)),
};
