import { createLogUpdate } from 'log-update';
import type { Progress } from '../../client/operation-handle.js';
import { describeProblem } from '../../model/problem.js';
import { formatDuration } from '../../model/profile.js';
import type { BlockProgress, Wait } from '../../model/protocol.js';
import { type Line, note, paint, type Tone } from '../terminal.js';
import { table } from './text.js';

export interface ProgressView {
  show(progress: Progress): void;
  /** Prints lines that stay. */
  say(...lines: Line[]): void;
  close(): void;
}

const MOST_ROWS = 20;

const TONES: Partial<Record<BlockProgress['state'], Tone>> = {
  pending: 'dim',
  done: 'green',
  removed: 'green',
  stopped: 'yellow',
};

export function describeWait(wait: Wait, withTime = true): string {
  const next =
    withTime && wait.nextTryAt && wait.nextTryAt > Date.now()
      ? `; next try in ${formatDuration(wait.nextTryAt - Date.now())}`
      : '';
  return `${describeProblem(wait)}${next}`;
}

function timeLeft(until: number | undefined): string {
  return until === undefined ? '' : `${formatDuration(until - Date.now())} left`;
}

function cellsOf({ address, state, wanted, begun, finished, wait, until }: BlockProgress, withTime: boolean): string[] {
  const counts = `${finished}/${wanted}${begun > finished ? `, ${begun - finished} under way` : ''}`;
  const detail = [wait ? describeWait(wait, withTime) : '', withTime && wait ? timeLeft(until) : '']
    .filter(Boolean)
    .join('; ');
  return [address, state, counts, detail];
}

function headingOf({ phase, wait, deadlineAt }: Progress, withTime: boolean): string {
  const details = [wait ? describeWait(wait, withTime) : '', withTime ? timeLeft(deadlineAt) : ''].filter(Boolean);
  return `${phase[0]?.toUpperCase()}${phase.slice(1)}${details.length > 0 ? ` (${details.join('; ')})` : ''}`;
}

export function progressView(): ProgressView {
  return process.stderr.isTTY ? liveView() : plainView();
}

/** A table that is redrawn in place. With many blocks, those at work come first. */
function liveView(): ProgressView {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  return {
    show(progress) {
      const isAtWork = (block: BlockProgress): boolean => !TONES[block.state];
      const { blocks } = progress;
      const shown =
        blocks.length > MOST_ROWS
          ? blocks.toSorted((a, b) => Number(isAtWork(b)) - Number(isAtWork(a))).slice(0, MOST_ROWS)
          : blocks;
      const rows = table(shown.map((block) => cellsOf(block, true))).map(
        (text, at): Line => ({ text, tone: shown[at] && TONES[shown[at].state] }),
      );
      const more = blocks.length > shown.length ? [`  and ${blocks.length - shown.length} more blocks`] : [];
      draw(paint([{ text: headingOf(progress, true), tone: 'bold' }, ...rows, ...more], process.stderr));
    },
    say(...lines) {
      draw.clear();
      note(...lines);
    },
    close: () => draw.clear(),
  };
}

/** For a log: a line whenever something other than the time has changed. */
function plainView(): ProgressView {
  const said = new Map<string, string>();
  const sayIfNew = (subject: string, gist: string, line: string): void => {
    if (said.get(subject) !== gist) note(line);
    said.set(subject, gist);
  };
  return {
    show(progress) {
      sayIfNew('', headingOf(progress, false), headingOf(progress, true));
      for (const block of progress.blocks.filter(({ state }) => state !== 'pending')) {
        sayIfNew(block.address, cellsOf(block, false).join(), `  ${cellsOf(block, true).join('  ').trimEnd()}`);
      }
    },
    say: note,
    close: () => undefined,
  };
}
