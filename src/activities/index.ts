import { ApplicationFailure } from '@temporalio/activity';
import type { JsonObject } from '../model/json.js';
import type { OperationLedger, ResourceLedger } from '../model/ledger.js';
import type { Inheritance } from '../model/order.js';
import { type Packed, pack, unpack } from '../model/pack.js';
import type { Orders } from '../model/plan.js';
import type { Answer } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import { Refusal, type StackState, type Submission } from '../model/protocol.js';
import type { Args, Intent, Member, StackRecord } from '../model/record.js';
import type { Audit, Survey, Taken, Takeover } from '../model/takeover.js';
import type * as work from '../model/work.js';
import { storedBytes } from '../payloads/compression.js';
import { withoutSecrets } from '../secrets/redact.js';
import { type CompiledStack, compileStack } from '../stack/compile.js';
import { StackError } from '../stack/issues.js';
import { planWaves } from '../stack/plan/waves.js';
import { answering, problemOf, withHeartbeat } from './answering.js';
import { type AllowLists, regionRefusal } from './aws/allow-lists.js';
import { type AwsOptions, Connections } from './aws/connections.js';
import type { Ec2 } from './aws/ec2.js';
import { type CreateInput, callOff, create, find, survey } from './creating.js';
import { driverOf, TRAITS } from './drivers/index.js';
import { findLateEffects } from './late-effects.js';
import { plan, planDestroy } from './planning.js';
import { checkPresence, remove } from './removing.js';
import { requestDigest } from './request-digest.js';
import { awaitVacancy, readLedger } from './runs.js';
import { searchAttributeCheck } from './search-attributes.js';
import { readPredecessor, readStack } from './stacks.js';
import { takeStep } from './stepping.js';
import { audit } from './takeover/audit.js';
import { findRivals, readOwnership } from './takeover/ownership.js';
import { surveyStack } from './takeover/survey.js';
import { claim, tagMembers, untag } from './takeover/tags.js';

/**
 * Those that work on EC2 never throw, and Temporal never retries them: they answer, and the workflow decides. None has
 * a name that format 1 used, as a worker is also handed the activities that an older format's runs have scheduled.
 */
export interface Activities {
  readWorkerSettings(): Promise<work.Settings>;
  checkSubmission(name: string, submission: Submission, takeover?: Takeover): Promise<work.Admission>;
  measureRecord(record: StackRecord): Promise<number>;
  readStack(name: string): Promise<StackState | undefined>;
  readPredecessor(name: string): Promise<Inheritance | undefined>;
  awaitVacancy(workflowId: string): Promise<unknown>;
  readOperationLedger(workflowId: string, ticket: string): Promise<OperationLedger | undefined>;
  readResourceLedger(workflowId: string, ticket: string): Promise<ResourceLedger | undefined>;

  planApply(request: work.PlanRequest): Promise<Answer<work.PlanResult>>;
  planDestroy(request: work.DestroyPlanRequest): Promise<Answer<Record<string, string>>>;
  planTakeover(request: work.SurveyRequest): Promise<Answer<work.SurveyResult>>;
  planBlock(block: work.BoundBlock, orders: Orders, members: Packed<Member>): Promise<Answer<work.Work>>;
  auditRegion(region: string): Promise<Answer<Audit>>;

  findRivals(site: work.Site, name: string, ids: string[]): Promise<Answer<work.Rival[]>>;
  readOwnership(site: work.Site, holder: work.Holder, blocks: Survey['taken']): Promise<Answer<work.Ownership>>;
  claimMembers(site: work.Site, holder: work.Holder, blocks: Survey['taken']): Promise<Answer<number>>;
  addOwnerTags(site: work.Site, owner: work.Owner, attempt: string, members: Taken[]): Promise<Answer<string[]>>;
  removeOwnerTags(site: work.Site, untagging: work.Untagging): Promise<Answer<number>>;

  sendCreate(site: work.Site, input: CreateInput): Promise<Answer<work.Arrival[]>>;
  findCreated(site: work.Site, intent: Intent): Promise<Answer<work.Arrival[]>>;
  sweepIntent(site: work.Site, intent: Intent): Promise<Answer<work.Arrival[]>>;
  findLateEffects(site: work.Site, watched: Packed<work.Watched>): Promise<Answer<Packed<work.LateEffect>>>;

  // With `until`, which is when the work times out, these may be postponed to keep to EC2's rates.
  checkPlaceIsFree(site: work.Site, args: Args, until?: number): Promise<Answer<JsonObject>>;
  takeStep(
    site: work.Site,
    name: string,
    subjects: Packed<work.StepSubject>,
    until?: number,
  ): Promise<Answer<Packed<work.StepResult>>>;
  deleteMembers(
    site: work.Site,
    subjects: Packed<work.Subject>,
    until?: number,
  ): Promise<Answer<Packed<work.RemovalResult>>>;
  readPresence(site: work.Site, subjects: Packed<work.Subject>, until?: number): Promise<Answer<Packed<work.Presence>>>;
}

export function createActivities(aws: AwsOptions, profile: Profile): Activities {
  const connections = new Connections(aws);
  const isSearchable = searchAttributeCheck();
  const readSettings = async (): Promise<work.Settings> => ({
    profile,
    traits: TRAITS,
    isSearchable: await isSearchable(),
  });
  const reading = async <T>(
    request: Pick<work.PlanRequest, 'submission' | 'record' | 'profile'>,
    read: (ec2: Ec2, stack: CompiledStack) => Promise<T>,
  ): Promise<Answer<T>> => {
    let stack: CompiledStack;
    try {
      stack = compileStack(request.submission);
    } catch (error) {
      // Another version of the worker has admitted it.
      return { ok: false, problem: problemOf(error) };
    }
    // A stack that holds nothing is tied to nothing.
    const account = Object.keys(request.record.blocks).length > 0 ? request.record.target?.account : undefined;
    return answering(connections, { ...request, target: { region: stack.region, account } }, (ec2) => read(ec2, stack));
  };
  return {
    readWorkerSettings: readSettings,
    checkSubmission: async (name, submission, takeover) => {
      const stack = admitted(name, submission, aws);
      return {
        settings: await readSettings(),
        region: stack.region,
        deadlineMs: stack.deadlineMs ?? profile.defaultDeadlineMs + stack.timeoutChainMs,
        onFailure: stack.onFailure,
        ttlMs: stack.ttlMs,
        addresses: stack.blocks.map(({ address }) => address),
        digest: requestDigest(submission, takeover),
        bytes: storedBytes(submission),
      };
    },
    measureRecord: async (record) => storedBytes(record),
    readStack: (name) => withHeartbeat(profile, () => readStack(name)),
    readPredecessor: (name) => withHeartbeat(profile, () => readPredecessor(name)),
    awaitVacancy: (workflowId) => withHeartbeat(profile, () => awaitVacancy(workflowId, profile)),
    readOperationLedger: (workflowId, ticket) => withHeartbeat(profile, () => readLedger(workflowId, ticket, profile)),
    readResourceLedger: (workflowId, ticket) => withHeartbeat(profile, () => readLedger(workflowId, ticket, profile)),

    planApply: (request) => reading(request, (ec2, stack) => plan(ec2, stack, request)),
    planDestroy: (request) => answering(connections, request, (ec2) => planDestroy(ec2, request)),
    planTakeover: (request) => reading(request, (ec2, stack) => surveyStack(ec2, stack, request)),
    planBlock: async (block, orders, members) => {
      try {
        return { ok: true, value: planWaves(driverOf(block.address), block, orders, unpack(members)) };
      } catch (error) {
        return { ok: false, problem: problemOf(error) };
      }
    },
    auditRegion: (region) => answering(connections, { target: { region }, profile }, audit),

    findRivals: (site, name, ids) => answering(connections, site, (ec2) => findRivals(ec2, name, ids)),
    readOwnership: (site, holder, blocks) => answering(connections, site, (ec2) => readOwnership(ec2, holder, blocks)),
    claimMembers: (site, holder, blocks) => answering(connections, site, (ec2) => claim(ec2, holder, blocks)),
    addOwnerTags: (site, owner, attempt, members) =>
      answering(connections, site, (ec2) => tagMembers(ec2, site, owner, attempt, members)),
    removeOwnerTags: (site, untagging) => answering(connections, site, (ec2) => untag(ec2, untagging)),

    findLateEffects: (site, watched) =>
      answering(connections, site, async (ec2) =>
        pack(await findLateEffects(ec2, driverOf(site.address), unpack(watched))),
      ),
    checkPlaceIsFree: (site, args, until) =>
      answering(connections, site, (ec2) => survey(ec2.postponable(until), site.address, args)),
    sendCreate: (site, input) => answering(connections, site, (ec2) => create(ec2, site.address, input)),
    findCreated: (site, intent) => answering(connections, site, (ec2) => find(ec2, site.address, intent)),
    sweepIntent: (site, intent) => answering(connections, site, (ec2) => callOff(ec2, site.address, intent)),
    takeStep: (site, name, subjects, until) =>
      answering(connections, site, async (ec2) =>
        pack(await takeStep(ec2.postponable(until), site, name, unpack(subjects))),
      ),
    deleteMembers: (site, subjects, until) =>
      answering(connections, site, async (ec2) => pack(await remove(ec2.postponable(until), site, unpack(subjects)))),
    readPresence: (site, subjects, until) =>
      answering(connections, site, async (ec2) =>
        pack(await checkPresence(ec2.postponable(until), site.address, unpack(subjects))),
      ),
  };
}

function admitted(name: string, submission: Submission, allowLists: AllowLists): CompiledStack {
  try {
    const stack = compileStack({ ...submission });
    if (stack.name !== name)
      throw StackError.at(['name'], `is ${stack.name}, but it was submitted to the stack ${name}`);
    const refusal = regionRefusal(allowLists, stack.region);
    if (refusal) throw StackError.at(['region'], refusal.message);
    return stack;
  } catch (error) {
    if (!(error instanceof StackError)) throw error;
    const { message, issues } = withoutSecrets(error);
    throw ApplicationFailure.nonRetryable(message, Refusal.invalid, issues);
  }
}
