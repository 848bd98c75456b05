const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Owns every timer, so that each timed change is announced and none outlives the simulator. */
export class Scheduler {
  private readonly timers = new Set<NodeJS.Timeout>();
  private stopped = false;

  constructor(private readonly onChange: () => void) {}

  after(ms: number, change: () => void): void {
    if (this.stopped) return;
    // Node fires a longer timeout at once.
    const step = Math.min(ms, LONGEST_TIMEOUT_MS);
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      if (ms > step) this.after(ms - step, change);
      else change();
      this.onChange();
    }, step);
    this.timers.add(timer);
  }

  stop(): void {
    this.stopped = true;
    for (const timer of this.timers) clearTimeout(timer);
    this.timers.clear();
  }
}
