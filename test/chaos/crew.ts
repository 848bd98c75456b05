import { setTimeout as sleep } from 'node:timers/promises';
import { runCli } from '../support/processes.js';
import type { Product } from './product.js';

/** The worker processes of one task queue. */
export class Crew {
  /** Oldest first. */
  private readonly workers: ReturnType<typeof runCli>[] = [];

  constructor(
    private readonly profileFile: string,
    private readonly env: Record<string, string>,
    private readonly onCrash: (lastWords: string) => void,
  ) {}

  async start({ cli }: Product, count: number): Promise<void> {
    const startOne = async (): Promise<void> => {
      const worker = runCli(['worker', '--timing-profile', this.profileFile], this.env, { cli });
      this.workers.push(worker);
      void worker.done.then(
        ({ code, stderr }) => this.workers.includes(worker) && this.onCrash(`${code}: ${stderr.slice(-2000)}`),
      );
      await worker.prints(/is serving/);
    };
    await Promise.all(Array.from({ length: count }, startOne));
  }

  async kill(count = this.workers.length): Promise<void> {
    const doomed = this.workers.splice(0, count);
    for (const worker of doomed) worker.kill('SIGKILL');
    await Promise.all(doomed.map(({ done }) => done));
  }

  /** The oldest has cached the most workflows, and so is the likeliest to be in the middle of something. */
  async freeze(ms: number): Promise<void> {
    const [worker] = this.workers;
    worker?.kill('SIGSTOP');
    await sleep(ms);
    worker?.kill('SIGCONT');
  }
}
