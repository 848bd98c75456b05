// Temporal's web UI renders summaries and details as Markdown. Whatever comes from a user or from EC2 is escaped here.

/** Temporal refuses a summary of over 400 bytes, and no character takes more than four. */
const MOST_SUMMARY_CHARACTERS = 99;
const MOST_CELL_CHARACTERS = 160;
const MOST_ROWS = 30;

export function escaped(text: string, most = MOST_CELL_CHARACTERS): string {
  const characters = [...text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ')];
  const line = characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
  // An underscore inside a word is only text, and addresses are full of those.
  return line.replace(/[\\`*[\]<>|~&#$]|(?<![a-z0-9])_|_(?![a-z0-9])/gi, '\\$&');
}

export function summaryOf(text: string): string {
  return escaped(text, MOST_SUMMARY_CHARACTERS);
}

/** Leaves out the rows after the first thirty, so those that matter most should come first. */
export function table<T>(headings: string[], rows: T[], cellsOf: (row: T) => string[]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const shown = rows.slice(0, MOST_ROWS).map((row) => line(cellsOf(row).map((cell) => escaped(cell))));
  const more = rows.length > MOST_ROWS ? [`And ${rows.length - MOST_ROWS} more.`] : [];
  return [[line(headings), line(headings.map(() => '---')), ...shown].join('\n'), ...more];
}
