import { groupBy } from '../../src/model/lists.js';
import { type Figure, PARALLELISMS, type Tool } from '../scenario.js';

const TOOLS: Tool[] = ['Holdfast', ...PARALLELISMS.map((count): Tool => `Terraform at ${count}`), 'Floor'];

/** With no rows there is no table. */
function table(head: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  return [[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')];
}

function timeOf({ ms }: Figure): string {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** One work's time with each tool. The floor is a bound and no rival, so it is never the one in bold. */
function timesOf(figures: Figure[]): string[] {
  const rivals = figures.filter(({ tool }) => tool !== 'Floor');
  const fastest = rivals.length > 1 ? rivals.toSorted((a, b) => a.ms - b.ms)[0] : undefined;
  return TOOLS.map((tool) => {
    const figure = figures.find((each) => each.tool === tool);
    if (!figure) return '';
    return figure === fastest ? `**${timeOf(figure)}**` : timeOf(figure);
  });
}

/** One work's row for each tool that has something to add to the comparison. */
function detailsOf(figures: Figure[]): string[][] {
  return TOOLS.flatMap((tool) => figures.filter((figure) => figure.tool === tool)).flatMap((figure) => {
    const { work, tool, runs, calls, throttled, events, memoryMb } = figure;
    const cells = [
      figures.length > 1 ? '' : timeOf(figure),
      ...[calls, throttled, events].map((count) => count?.toLocaleString('en') ?? ''),
      memoryMb === undefined ? '' : `${memoryMb} MB`,
    ];
    return cells.some(Boolean) ? [[work, tool, String(runs), ...cells]] : [];
  });
}

/** The times of the work that several tools did, and then every other figure. */
export function tablesOf(figures: Figure[]): string[] {
  const works = groupBy(figures, ({ work }) => work);
  const compared = works.filter((each) => each.length > 1);
  return [
    ...table(
      ['Work', ...TOOLS],
      compared.map((each) => [each[0].work, ...timesOf(each)]),
    ),
    ...table(
      ['Work', 'Tool', 'Runs', 'Time', 'EC2 calls', 'Throttled', 'History events', "Worker's peak"],
      works.flatMap(detailsOf),
    ),
  ];
}
