// Shortens a long list of rows, leaving out only those that follow from the rows around them.

/** A list of up to this many rows is easier to read as it is. */
const MOST_PLAIN_ROWS = 50;

const SHORTEST_RUN = 6;

/** Where the numbers in the rows go up in even steps and all else stays the same, gives the first two and the last. */
export function withRunsFolded(rows: string[]): string[] {
  if (rows.length <= MOST_PLAIN_ROWS) return rows;
  const sorted = rows.toSorted(new Intl.Collator('en', { numeric: true }).compare);
  const steps = sorted.map((row, at) => stepBetween(row, sorted[at + 1] ?? ''));
  const folded: string[] = [];
  for (let first = 0; first < sorted.length; ) {
    let last = first;
    while (steps[first] !== undefined && steps[last] === steps[first]) last++;
    const length = last - first + 1;
    if (length < SHORTEST_RUN) last = first;
    else folded.push(...sorted.slice(first, first + 2), `… ${length - 3} more, counting on in the same steps, to`);
    folded.push(...sorted.slice(last, last + 1));
    first = last + 1;
  }
  return folded;
}

/** What has to be added to each number in one row to get the next. Undefined where that does not give it exactly. */
function stepBetween(row: string, next: string): string | undefined {
  const wanted = next.match(/\d+/g) ?? [];
  const steps: bigint[] = [];
  const stepped = row.replace(/\d+/g, (digits) => {
    const number = BigInt(wanted[steps.length] ?? 0);
    steps.push(number - BigInt(digits));
    return String(number).padStart(digits.length, '0');
  });
  return stepped === next ? steps.join() : undefined;
}
