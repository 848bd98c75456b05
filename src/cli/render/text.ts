import type { Json } from '../../model/json.js';

/** A longer cell, such as an ARN, overruns its column and does not widen it for every row. */
const WIDEST = 60;

/** Lines with their columns aligned. */
export function table(rows: string[][], indent = '  '): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(0, ...rows.map((row) => row[column]?.length ?? 0).filter((length) => length <= WIDEST)),
  );
  return rows.map((row) =>
    `${indent}${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd(),
  );
}

function shortJson(value: Json, most: number): string {
  const text = JSON.stringify(value);
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function renderOutputs(outputs: Record<string, Json>, most = Infinity): string[] {
  return Object.entries(outputs).map(([name, value]) => `${name} = ${shortJson(value, most)}`);
}

/** A stack that has none of EC2's kinds is in no AWS account. */
export function placeName({ region, account }: { region?: string; account?: string }): string {
  return `${region}${account ? `, AWS account ${account}` : ''}`;
}
