import { uniq } from 'es-toolkit';
import type { StackRecord } from '../../../model/record.js';
import type { Scheduled } from '../../../planner/schedule.js';
import { ProblemError } from '../../errors.js';
import type { Ec2 } from '../client/ec2.js';
import { checkLaunches } from './launches.js';
import { checkNetworks } from './networks.js';
import { checkProtection } from './protection.js';
import { checkReferences } from './references.js';
import { checkRivals } from './rivals.js';
import { subjectsOf } from './subject.js';
import { readSurroundings } from './surroundings.js';

/**
 * For a plan that cannot go back once it is under way: refuses it if reads show that a later step is bound to fail.
 * What comes before the commit can leave that to EC2, and roll back.
 */
export async function checkBeforeCommit(ec2: Ec2, record: StackRecord, scheduled: Scheduled): Promise<void> {
  if (!scheduled.late) return;
  const subjects = scheduled.late.flatMap(subjectsOf);
  const surroundings = await readSurroundings(ec2, subjects);
  const faults = await Promise.all([
    checkReferences(subjects, surroundings, scheduled),
    checkLaunches(ec2, subjects, surroundings),
    checkNetworks(ec2, subjects, surroundings, scheduled.tracer),
    checkRivals(ec2, subjects, record),
    checkProtection(ec2, scheduled.drafts),
  ]);
  const [first, ...more] = uniq(faults.flat());
  if (!first) return;
  const others = more.length > 0 ? ` (and ${more.length} more)` : '';
  throw new ProblemError('invalid', 'WouldFail', `${first}${others}. Nothing was changed`);
}
