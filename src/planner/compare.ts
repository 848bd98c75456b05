import { uniq } from 'es-toolkit';
import type { KindSchema } from '../kinds/schema.js';
import type { Desired } from '../language/passes/arguments.js';
import { covers, differingPaths, valueAt } from '../model/paths.js';
import type { Difference } from '../model/plan.js';
import type { Member } from '../model/record.js';

/** What has to change for a member to be as desired. Work that was left unfinished counts, whatever EC2 shows. */
export function compare(kind: KindSchema, member: Member, { args, unknown }: Desired): Difference[] {
  const known = uniq([...differingPaths(member.args, args), ...(member.unfinished?.paths ?? [])]);
  const paths = [...known.filter((path) => !covers(unknown, path)), ...unknown];
  return paths
    .filter((path) => !covers(kind.steering, path))
    .map((path) => ({
      path,
      before: valueAt(member.args, path),
      ...(unknown.includes(path) ? { unknown: true } : { after: valueAt(args, path) }),
      ...(!covers(kind.updatable, path) || kind.forcesReplacement?.(path, member.args, args)
        ? { forcesReplacement: true }
        : {}),
    }));
}
