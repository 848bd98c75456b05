// A first apply of what Terraform has already applied would make everything a second time.
import { ProblemError } from '../kinds/errors.js';
import { membersIn, UnreadableState } from '../kinds/remote-state/contents.js';
import { DEFAULT_WORKSPACE, s3Url } from '../kinds/remote-state/places.js';
import { REMOTE_STATE } from '../kinds/remote-state/schema.js';
import { StateStore } from '../kinds/remote-state/store.js';
import { memberAddress } from '../model/keys.js';
import type { Holdings, PriorState, StatePlace } from '../model/prior-state.js';
import { hasMembers } from '../model/record.js';
import { plural } from '../model/words.js';
import type { PlanRequest } from '../model/work.js';
import type { Draft } from '../planner/draft.js';
import type { Session } from './session.js';

type Finding = ({ where: string; file?: string } & Holdings) | { reason: string };

/** @param drafts Of the plan. With no record, those that have a member are what `import` blocks take over. */
export async function refuseAppliedBefore(
  session: Session,
  { submission: { priorState: prior, startNew }, record }: PlanRequest,
  drafts: Draft[],
): Promise<void> {
  if (!prior || startNew || hasMembers(record) || drafts.every(({ member }) => member)) return;
  const imported = new Set(drafts.flatMap(({ member, address, key }) => (member ? [memberAddress(address, key)] : [])));
  const findings = await Promise.all(prior.places.map((place) => examine(session, place)));
  const takeOver = (file?: string): string => commands(prior, record.name, session.target.region, file);

  for (const { where, file, total, addresses } of findings.filter((finding) => 'total' in finding)) {
    const others = addresses.filter((address) => !imported.has(address));
    const left = total - (addresses.length - others.length);
    if (left === 0) continue;
    const named = `${others.slice(0, 3).join(', ')}${left > 3 ? ' and others' : ''}`;
    const message =
      `Terraform has already applied this configuration: its state ${where} holds ${plural(left, 'resource')} ` +
      `(${named}), which an apply would make a second time. To take over what it holds, run:\n${takeOver(file)}\n` +
      'To leave that alone and start afresh beside it, apply with --new';
    throw new ProblemError('invalid', 'AlreadyApplied', message);
  }
  for (const { reason } of findings.filter((finding) => 'reason' in finding)) {
    const message =
      `Holdfast cannot tell whether Terraform has already applied this configuration, as ${reason}. ` +
      `It takes that to be so, since an apply would then make everything a second time. If it has, run:\n${takeOver()}\n` +
      'If "terraform state list" shows nothing, apply with --new';
    throw new ProblemError('invalid', 'StateUnknown', message);
  }
}

async function examine({ kinds, calls }: Session, place: StatePlace): Promise<Finding> {
  if (place.is === 'unreadable') return place;
  if (place.is === 'file') return { ...place, where: place.file };
  const where = s3Url(place);
  const store = await calls.clientOf(kinds.lookups.find(({ type }) => type === REMOTE_STATE) ?? {});
  if (!(store instanceof StateStore)) return { reason: `this worker does not read ${where}` };
  try {
    const text = await store.read(place);
    if (text === undefined && place.isElsewhere)
      return { reason: `its backend has an endpoint of its own, and the worker's S3 has no ${where}` };
    const addresses = membersIn(text ?? '');
    return { where, total: addresses.length, addresses };
  } catch (error) {
    if (error instanceof UnreadableState) return { reason: `${where} ${error.message}` };
    // What may pass is tried again, as any read of a plan is.
    if (!(error instanceof ProblemError) || error.problem.kind === 'passing') throw error;
    return { reason: `the worker cannot read ${where} (${error.message})` };
  }
}

/** @param file Set where the state is a local file, which needs no pulling. */
function commands({ path, folder, workspace }: PriorState, name: string, region: string, file?: string): string {
  const isDefault = workspace === DEFAULT_WORKSPACE;
  const selecting = isDefault ? '' : `TF_WORKSPACE=${quoted(workspace)} `;
  const pull = `  (cd ${quoted(folder)} && ${selecting}terraform state pull) > state.json\n`;
  const flags = `--name ${name} --region ${region}${isDefault ? '' : ` --workspace ${quoted(workspace)}`}`;
  return `${file ? '' : pull}  holdfast import ${quoted(path)} --state ${quoted(file ?? 'state.json')} ${flags}`;
}

function quoted(word: string): string {
  return /^[\w./:@+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
