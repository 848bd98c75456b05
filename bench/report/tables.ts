import type { Figure, Target } from '../scenario.js';

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function verdictOf({ value, relation, bound }: Target): string {
  if (Number.isNaN(value)) return 'not measured';
  const isMet = { 'at most': value <= bound, 'at least': value >= bound, under: value < bound, over: value > bound };
  return isMet[relation] ? 'met' : '**missed**';
}

export function targetTable(targets: Target[]): string {
  const rows = targets.map((target) => {
    const { work, what, value, relation, bound, unit } = target;
    const measured = Number.isNaN(value) ? '' : `${Number(value.toPrecision(3))}${unit}`;
    return [work, what, measured, `${relation} ${bound}${unit}`, verdictOf(target)];
  });
  return table(['Work', 'Measure', 'Result', 'Target', 'Verdict'], rows);
}

export function figureTable(figures: Figure[]): string {
  const works = [...new Set(figures.map(({ work }) => work))];
  const rows = works
    .flatMap((name) => figures.filter(({ work }) => work === name))
    .map(({ work, tool, runs, ms, calls, throttled, events, memoryMb }) => [
      work,
      tool,
      String(runs),
      ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`,
      ...[calls, throttled, events].map((count) => count?.toLocaleString('en') ?? ''),
      memoryMb === undefined ? '' : `${memoryMb} MB`,
    ]);
  return table(['Work', 'Tool', 'Runs', 'Time', 'EC2 calls', 'Throttled', 'History events', "Worker's peak"], rows);
}
