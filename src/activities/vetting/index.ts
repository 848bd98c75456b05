import { unique } from '../../model/lists.js';
import type { StackRecord } from '../../model/record.js';
import type { Scheduled } from '../../stack/plan/schedule.js';
import type { Ec2 } from '../aws/ec2.js';
import { ProblemError } from '../aws/errors.js';
import { vetLaunches } from './launches.js';
import { vetNetworks } from './networks.js';
import { vetProtection } from './protection.js';
import { vetReferences } from './references.js';
import { vetRivals } from './rivals.js';
import { subjectsOf } from './subject.js';
import { readSurroundings } from './surroundings.js';

/**
 * For a plan that cannot go back once it is under way: refuses it if reads show that a later step is bound to fail.
 * What comes before the commit can leave that to EC2, and roll back.
 */
export async function vetBeforeCommit(ec2: Ec2, record: StackRecord, scheduled: Scheduled): Promise<void> {
  if (!scheduled.late) return;
  const subjects = scheduled.late.flatMap(subjectsOf);
  const surroundings = await readSurroundings(ec2, subjects);
  const faults = await Promise.all([
    vetReferences(subjects, surroundings, scheduled),
    vetLaunches(ec2, subjects, surroundings),
    vetNetworks(ec2, subjects, surroundings, scheduled.tracer),
    vetRivals(ec2, subjects, record),
    vetProtection(ec2, scheduled.drafts),
  ]);
  const [first, ...more] = unique(faults.flat());
  if (!first) return;
  const others = more.length > 0 ? ` (and ${more.length} more)` : '';
  throw new ProblemError('invalid', 'WouldFail', `${first}${others}. Nothing was changed`);
}
