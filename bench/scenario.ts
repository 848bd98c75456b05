export interface Settings {
  runs: number;
  bootMs: number;
  /** Multiplies every size. */
  scale: number;
  trace: boolean;
}

export const STANDARD: Settings = { runs: 3, bootMs: 15_000, scale: 1, trace: false };

export function scaled({ scale }: Settings, size: number): number {
  return Math.ceil(size * scale);
}

export const PARALLELISMS = [10, 50] as const;

export type Tool = 'Holdfast' | 'Floor' | `Terraform at ${(typeof PARALLELISMS)[number]}`;

export const isTerraform = ({ tool }: { tool: Tool }): boolean => tool.startsWith('Terraform');

export const QUANTITIES = ['ms', 'calls', 'throttled', 'events', 'memoryMb', 'heavyModules'] as const;

export type Quantity = (typeof QUANTITIES)[number];

export type Sample = Partial<Record<Quantity, number>> & { ms: number; version?: string };

/** One run's samples, by the name of the work. A run that takes turns with the floor gives that too. */
export type Samples = Record<string, Sample & { floor?: Sample }>;

/** The medians of one tool's runs of one work. */
export type Figure = Sample & { work: string; tool: Tool; runs: number };

export interface Trial {
  tool: Tool;
  /** For what takes too long to repeat. */
  once?: boolean;
  /** Starts from nothing, and rejects unless EC2 ends up as it should. */
  run(): Promise<Samples>;
}

/** Of Terraform's two figures it gives the better. What was not measured is NaN. */
export type Lookup = (work: string, tool: 'Holdfast' | 'Floor' | 'Terraform', quantity?: Quantity) => number;

export interface Target {
  work: string;
  what: string;
  value: number;
  relation: 'at most' | 'at least' | 'under' | 'over';
  bound: number;
  unit: '×' | '%' | ' s' | ' MB' | '';
}

export interface Scenario {
  name: string;
  trials(settings: Settings): Trial[];
  targets(figure: Lookup, settings: Settings): Target[];
}

export function target(
  work: string,
  what: string,
  value: number,
  relation: Target['relation'],
  bound: number,
  unit: Target['unit'] = '×',
): Target {
  return { work, what, value, relation, bound, unit };
}

export function overFloor(figure: Lookup, work: string, bound: number): Target {
  return target(work, "Time over the floor's", figure(work, 'Holdfast') / figure(work, 'Floor'), 'at most', bound);
}

export function speedUp(figure: Lookup, work: string, relation: 'at least' | 'over', bound: number): Target {
  return target(work, "Speed over Terraform's", figure(work, 'Terraform') / figure(work, 'Holdfast'), relation, bound);
}
