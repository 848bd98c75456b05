// The lines of work that run side by side in one wave.
import { condition } from '@temporalio/workflow';
import { memberAddress } from '../../model/keys.js';
import { advance } from './advance.js';
import { make } from './create.js';
import { watchForLateArrivals } from './late-arrivals.js';
import { relaunch } from './losses.js';
import { removeMembers } from './remove.js';
import type { BlockRun } from './run.js';
import type { Converge, Launch } from './task.js';

/** Creates that one block has in flight at a time. */
const LAUNCH_LANES = 8;
/** The account lists each resource that was made and removed, and has to fit a payload. */
const MOST_DISCARDED = 2500;

/** Runs until every member of the wave is finished, or the run halts. */
export async function workThrough(run: BlockRun, job: Converge): Promise<void> {
  const line = new LaunchLine(run);
  const isFed = (): boolean => !line.isIdle || run.at.losses.length > 0;
  const isOver = (): boolean => run.isHalted || (!isFed() && run.moving.size === 0);
  const lanes = Array.from({ length: Math.min(LAUNCH_LANES, run.at.launches.length) }, () => line.serve(job, isOver));
  const hasOptions = run.at.choices.length > 0 && lanes.length > 0;
  const upkeep = hasOptions ? [watchForLateArrivals(run, isOver), clearStrays(run, job, line, isOver)] : [];
  await Promise.all([...lanes, advance(run, isFed), ...upkeep]);
}

/** The launches that have members to make. One that finds no room goes to the back, so that each gets its turn. */
class LaunchLine {
  private readonly waiting: Launch[];
  private readonly busy = new Set<Launch>();

  constructor(private readonly run: BlockRun) {
    this.waiting = run.at.launches.filter(({ keys }) => keys.length > 0).sort((a, b) => a.tries - b.tries);
  }

  get isIdle(): boolean {
    return this.waiting.length + this.busy.size === 0;
  }

  join(launch: Launch): void {
    if (launch.keys.length > 0 && !this.busy.has(launch) && !this.waiting.includes(launch)) this.waiting.push(launch);
  }

  async serve(job: Converge, isOver: () => boolean): Promise<void> {
    while (!isOver()) {
      const launch = this.waiting.shift();
      if (!launch) {
        await condition(() => isOver() || this.waiting.length > 0);
        continue;
      }
      this.busy.add(launch);
      await make(this.run, job, launch);
      this.busy.delete(launch);
      this.join(launch);
    }
  }
}

/** Removes lost members and late arrivals as they come, and has the lost ones launched again. */
async function clearStrays(run: BlockRun, job: Converge, line: LaunchLine, isOver: () => boolean): Promise<void> {
  const { book } = run;
  const strays = (): string[] => book.strays.flatMap(({ id }) => (book.stuck.has(id) ? [] : [id]));
  for (;;) {
    await condition(() => isOver() || run.at.losses.length > 0 || strays().length > 0);
    if (isOver()) return;
    await removeMembers(run, strays(), 'it was not wanted', isOver);
    for (const { key, id = '' } of run.at.losses) {
      const stuck = book.stuck.get(id);
      if (stuck) run.fail({ code: 'CannotDelete', message: stuck.reason }, memberAddress(run.task.site.address, key));
    }
    if (book.removed.length > MOST_DISCARDED + run.at.wanted) {
      const message = `over ${MOST_DISCARDED} were launched only to be terminated, the last because ${book.removed.at(-1)?.reason}`;
      run.fail({ code: 'TooManyLost', message });
    }
    if (run.at.losses.some(({ id = '' }) => book.members.has(id))) continue;
    for (const launch of relaunch(run, job)) line.join(launch);
  }
}
