import type { GangState, LaunchOption, LaunchRequest } from '../model/capacity.js';
import { pick } from '../model/json.js';

/**
 * A gang asks each option for all of its members before it asks any for its minimum. Once it has members, it asks only
 * where they are.
 */
export function gangRequests(options: LaunchOption[], { missing, needed, member }: GangState): LaunchRequest[] {
  const fewest = Math.min(missing, Math.max(1, needed));
  const asking = (least: number): LaunchRequest[] =>
    options.map(({ followed, ...request }) => ({
      ...request,
      least,
      overrides: { ...request.overrides, ...pick(member?.attributes ?? {}, followed) },
    }));
  if (member) return asking(fewest).filter(({ option }) => option === member.option);
  return fewest < missing && options.length > 1 ? [...asking(missing), ...asking(fewest)] : asking(fewest);
}
