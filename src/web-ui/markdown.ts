// Temporal's web UI renders details as Markdown, and also restyles quotes, dashes and fractions, which no escape
// prevents. So whatever comes from a user or from a service is set as code.

/** Temporal refuses a summary of over 400 bytes, and no character takes more than four, backticks included. */
const MOST_SUMMARY_CHARACTERS = 99;
const MOST_ROWS = 30;

/** What code cannot hold inside a table, or else a run of the rest. Code would lose the spaces at its ends. */
const PIECE = /([`|\\])|[^`|\\ ](?:[^`|\\]*[^`|\\ ])?/gu;

/** An underscore inside a word is only text, and addresses are full of those. */
const MARKUP = /[^\w.,:()[\]×'-]|\b_|_\b|__|--|\.\.|\]\(|\((c|r|tm)\)/i;

/** The UI gives cells no padding. */
const GUTTER = '\u00a0\u00a0\u00a0';

function oneLine(text: string, most: number): string {
  const characters = [...text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ')];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

export function literal(text: string, most = 160): string {
  return oneLine(text, most).replace(PIECE, (piece, special) => (special ? `\\${piece}` : `\`${piece}\``));
}

/** The timeline shows a summary as it is, and a workflow's page as Markdown. So only words that need it become code. */
export function summaryOf(text: string): string {
  return oneLine(text, MOST_SUMMARY_CHARACTERS).replace(/[^ ]+/g, (word) => (MARKUP.test(word) ? literal(word) : word));
}

/** Cells are Markdown. It leaves out the rows after the first thirty, so those that matter most should come first. */
export function table<T>(headings: string[], rows: T[], cellsOf: (row: T) => string[]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: string[]): string => `| ${cells.join(`${GUTTER} | `)} |`;
  const shown = rows.slice(0, MOST_ROWS).map((row) => line(cellsOf(row)));
  const more = rows.length > MOST_ROWS ? [`And ${rows.length - MOST_ROWS} more.`] : [];
  return [[line(headings), `|${' :-- |'.repeat(headings.length)}`, ...shown].join('\n'), ...more];
}
