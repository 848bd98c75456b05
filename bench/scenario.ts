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

export type Parallelism = (typeof PARALLELISMS)[number];

export type Tool = 'Holdfast' | 'Floor' | `Terraform at ${Parallelism}`;

export const QUANTITIES = ['ms', 'calls', 'throttled', 'events', 'memoryMb'] as const;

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

export interface Scenario {
  name: string;
  trials(settings: Settings): Trial[];
}
