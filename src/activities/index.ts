import { ApplicationFailure } from '@temporalio/activity';
import type { JsonObject } from '../model/json.js';
import type { OperationLedger, ResourceLedger } from '../model/ledger.js';
import { type Packed, pack, unpack } from '../model/pack.js';
import type { Orders } from '../model/plan.js';
import type { Answer } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import { Refusal, type StackState, type Submission } from '../model/protocol.js';
import type { Args, Intent, Member } from '../model/record.js';
import type { Audit, Taken } from '../model/takeover.js';
import type * as work from '../model/work.js';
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
import { plan } from './planning.js';
import { checkPresence, remove } from './removing.js';
import { readLedger, readStackState } from './salvage.js';
import { searchAttributeCheck } from './search-attributes.js';
import { takeStep } from './stepping.js';
import { audit } from './takeover/audit.js';
import { surveyStack } from './takeover/survey.js';
import { tagMembers, untag } from './takeover/tags.js';

/** Those that work on EC2 never throw, and Temporal never retries them: they answer, and the workflow decides. */
export interface Activities {
  readSettings(): Promise<work.Settings>;
  admit(name: string, submission: Submission): Promise<work.Admission>;
  readStackState(name: string, exceptRunId?: string): Promise<StackState | undefined>;
  salvageOperation(workflowId: string): Promise<OperationLedger | undefined>;
  salvageResource(workflowId: string): Promise<ResourceLedger | undefined>;

  plan(request: work.PlanRequest): Promise<Answer<work.PlanResult>>;
  surveyStack(request: work.SurveyRequest): Promise<Answer<work.SurveyResult>>;
  audit(region: string): Promise<Answer<Audit>>;
  tagMembers(site: work.Site, owner: work.Owner, attempt: string, members: Taken[]): Promise<Answer<string[]>>;
  untag(site: Omit<work.Site, 'address'>, untagging: work.Untagging): Promise<Answer<number>>;
  checkAccount(site: Omit<work.Site, 'address'>): Promise<Answer<null>>;
  prepare(block: work.BoundBlock, orders: Orders, members: Packed<Member>): Promise<Answer<work.Work>>;
  create(site: work.Site, input: CreateInput): Promise<Answer<work.Arrival[]>>;
  find(site: work.Site, intent: Intent): Promise<Answer<work.Arrival[]>>;
  callOff(site: work.Site, intent: Intent): Promise<Answer<work.Arrival[]>>;

  // With `until`, which is when the work times out, these may be postponed to keep to EC2's rates.
  survey(site: work.Site, args: Args, until?: number): Promise<Answer<JsonObject>>;
  step(
    site: work.Site,
    name: string,
    subjects: Packed<work.StepSubject>,
    until?: number,
  ): Promise<Answer<Packed<work.StepResult>>>;
  remove(site: work.Site, subjects: Packed<work.Subject>, until?: number): Promise<Answer<Packed<work.RemovalResult>>>;
  checkPresence(
    site: work.Site,
    subjects: Packed<work.Subject>,
    until?: number,
  ): Promise<Answer<Packed<work.Presence>>>;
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
    const stack = compileStack(request.submission);
    // A stack that holds nothing is tied to nothing.
    const account = Object.keys(request.record.blocks).length > 0 ? request.record.target?.account : undefined;
    return answering(connections, { ...request, target: { region: stack.region, account } }, (ec2) => read(ec2, stack));
  };
  return {
    readSettings,
    admit: async (name, submission) => {
      const stack = admitted(name, submission, aws);
      return {
        settings: await readSettings(),
        region: stack.region,
        deadlineMs: stack.deadlineMs ?? profile.defaultDeadlineMs + stack.timeoutChainMs,
        onFailure: stack.onFailure,
        ttlMs: stack.ttlMs,
        addresses: stack.blocks.map(({ address }) => address),
      };
    },
    readStackState: (name, exceptRunId) => withHeartbeat(profile, () => readStackState(name, exceptRunId)),
    salvageOperation: (workflowId) => withHeartbeat(profile, () => readLedger(workflowId)),
    salvageResource: (workflowId) => withHeartbeat(profile, () => readLedger(workflowId)),

    plan: (request) => reading(request, (ec2, stack) => plan(ec2, stack, request)),
    surveyStack: (request) => reading(request, (ec2, stack) => surveyStack(ec2, stack, request)),
    audit: (region) => answering(connections, { target: { region }, profile }, audit),
    tagMembers: (site, owner, attempt, members) =>
      answering(connections, site, (ec2) => tagMembers(ec2, site, owner, attempt, members)),
    untag: (site, untagging) => answering(connections, site, (ec2) => untag(ec2, untagging)),
    checkAccount: (site) => answering(connections, site, async () => null),
    prepare: async (block, orders, members) => {
      try {
        return { ok: true, value: planWaves(driverOf(block.address), block, orders, unpack(members)) };
      } catch (error) {
        return { ok: false, problem: problemOf(error) };
      }
    },
    survey: (site, args, until) =>
      answering(connections, site, (ec2) => survey(ec2.postponable(until), site.address, args)),
    create: (site, input) => answering(connections, site, (ec2) => create(ec2, site.address, input)),
    find: (site, intent) => answering(connections, site, (ec2) => find(ec2, site.address, intent)),
    callOff: (site, intent) => answering(connections, site, (ec2) => callOff(ec2, site.address, intent)),
    step: (site, name, subjects, until) =>
      answering(connections, site, async (ec2) =>
        pack(await takeStep(ec2.postponable(until), site, name, unpack(subjects))),
      ),
    remove: (site, subjects, until) =>
      answering(connections, site, async (ec2) => pack(await remove(ec2.postponable(until), site, unpack(subjects)))),
    checkPresence: (site, subjects, until) =>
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
