import type { Lookup } from '../scenario.js';
import { CHART_SIZES, fleetOf } from '../scenarios/comparisons.js';

const WIDTH = 720;
const HEIGHT = 400;
const PLOT = { left: 64, right: 680, top: 76, bottom: 340 };

/** The lines are close, so one has its labels above it and the other below. */
const SERIES = [
  { tool: 'Floor', colour: '#59636e', dashes: '6 4', labelShift: 20 },
  { tool: 'Holdfast', colour: '#0b5cad', dashes: 'none', labelShift: -11 },
] as const;

function text(x: number, y: number, content: string, anchor = 'middle', colour = '#1f2328'): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${colour}">${content}</text>`;
}

/** The time of an apply against the size of the fleet, as SVG. */
export function chart(figure: Lookup): string {
  const title = 'Time to apply a fleet of named instances, on the simulator';
  const seconds = (size: number, tool: 'Holdfast' | 'Floor'): number => figure(fleetOf(size), tool) / 1000;
  const longest = Math.max(...SERIES.flatMap(({ tool }) => CHART_SIZES.map((size) => seconds(size, tool))));
  const step = 10 * Math.ceil(longest / 60);
  const ticks = Array.from({ length: Math.ceil(longest / step) + 1 }, (_, index) => index * step);
  const x = (size: number): number =>
    Math.round(PLOT.left + 24 + ((PLOT.right - PLOT.left - 48) * size) / Math.max(...CHART_SIZES));
  const y = (time: number): number => Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * time) / Math.max(...ticks));

  const axes = [
    ...ticks.flatMap((tick) => [
      `<path d="M${PLOT.left} ${y(tick)}H${PLOT.right}" stroke="#d8dee4"/>`,
      text(PLOT.left - 8, y(tick) + 4, `${tick} s`, 'end'),
    ]),
    ...CHART_SIZES.map((size) => text(x(size), PLOT.bottom + 20, String(size))),
    text((PLOT.left + PLOT.right) / 2, PLOT.bottom + 44, 'Instances'),
  ];
  const lines = SERIES.flatMap(({ tool, colour, dashes, labelShift }, index) => {
    const points = CHART_SIZES.map((size) => ({ x: x(size), time: seconds(size, tool) }));
    const stroke = `fill="none" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}"`;
    const legendX = PLOT.left + 110 * (SERIES.length - 1 - index);
    return [
      `<path d="M${legendX} 50h28" ${stroke}/>`,
      text(legendX + 36, 54, tool, 'start', colour),
      `<polyline points="${points.map((point) => `${point.x},${y(point.time)}`).join(' ')}" ${stroke}/>`,
      ...points.flatMap((point) => [
        `<circle cx="${point.x}" cy="${y(point.time)}" r="3.5" fill="${colour}"/>`,
        text(point.x, y(point.time) + labelShift, point.time.toFixed(1), 'middle', colour),
      ]),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#ffffff"/>`,
    `<text x="${PLOT.left}" y="28" font-size="16" font-weight="bold" fill="#1f2328">${title}</text>`,
    ...axes,
    ...lines,
    '</svg>\n',
  ].join('\n');
}
