import type { BlockProgress } from '../model/protocol.js';

/** How a block stands once its workflow has ended. */
export function endedProgress(progress: BlockProgress): BlockProgress {
  const state = progress.finished < progress.wanted ? 'stopped' : progress.state === 'removing' ? 'removed' : 'done';
  return { ...progress, state, wait: undefined, until: undefined };
}
