// Deletions that run a user's commands. Once one may have begun, nothing but a person's request sends it again.
import { indexById } from '../model/lists.js';
import { mayPass, type Problem } from '../model/problem.js';
import type { RemovalResult, Subject, Traits } from '../model/work.js';
import type { WorkingBlock } from './working-block.js';

/**
 * Marks them before they are sent, so that the mark outlives a workflow that is terminated. Returns the function that
 * takes the results, and gives them back with each unknown end turned into a refusal.
 */
export function noteUnrepeatable(
  block: WorkingBlock,
  { removesOnce }: Traits,
  subjects: Subject[],
): (results: RemovalResult[]) => RemovalResult[] {
  if (removesOnce === undefined) return (results) => results;
  const once = indexById(subjects.filter(({ args, isUndone }) => !isUndone && args[removesOnce] !== undefined));
  const fresh = [...once.keys()].filter((id) => !block.members.get(id)?.isHalfRemoved);
  for (const id of fresh) block.amend(id, { isHalfRemoved: true });
  return (answered) => {
    const results = answered.map((result) =>
      once.has(result.id) && result.state === 'problem' ? { ...result, problem: final(result.problem) } : result,
    );
    const byId = indexById(results);
    for (const id of fresh) {
      const result = byId.get(id);
      if (!result || (result.state === 'problem' && mayPass(result.problem)))
        block.amend(id, { isHalfRemoved: undefined });
    }
    return results;
  };
}

function final(problem: Problem): Problem {
  if (problem.kind !== 'unknown') return problem;
  const advice = 'Holdfast has not repeated it. See what it did before the next destroy or apply, which runs it again';
  return { ...problem, kind: 'invalid', message: `${problem.message}. ${advice}` };
}
