import { condition, uuid4, workflowInfo } from '@temporalio/workflow';
import { jsonBytes, mapValues } from '../model/json.js';
import { typeOfAddress } from '../model/keys.js';
import { type BlockLog, type Errand, emptyLog, type Ledger, type ResourceLedger } from '../model/ledger.js';
import { type Failure, TERMINATED } from '../model/problem.js';
import type { Profile } from '../model/profile.js';
import type { BlockReport } from '../model/protocol.js';
import { type BlockProgress, WorkflowType, workflowIds } from '../model/protocol.js';
import { type BlockRecord, emptyBlock, isEmptyBlock, type StackRecord } from '../model/record.js';
import type { Settings, Site, Traits } from '../model/work.js';
import { ownRunId } from './authority.js';
import { Book } from './book.js';
import { patiently } from './calls.js';
import { seeThrough, startWhenVacant, stoppingIf } from './children.js';
import { endedProgress } from './progress.js';
import type { holdfastResource } from './resource/index.js';
import type { ResourceTask } from './resource/task.js';

/** The children that are started in one workflow task have to fit one message to the server, of 4 MiB. */
const STARTING_BYTES = 1024 * 1024;

/** Each report adds to a history that Temporal limits to 51,200 events, and the web UI shows only so many blocks. */
const REPORTING = { blocks: 30, events: 10_000 };

/** A stack's record while it is being worked on. Each block is in the hands of at most one resource workflow. */
export class Estate {
  readonly errands = new Map<string, Errand>();
  readonly progress = new Map<string, BlockProgress>();
  /** The latest that each running resource workflow has said of itself. */
  readonly reports = new Map<string, BlockReport>();
  private readonly ledgers: Map<string, Ledger>;
  private startingBytes = 0;

  constructor(
    public header: Omit<StackRecord, 'blocks'>,
    blocks: Record<string, BlockRecord>,
    private readonly settings: Settings,
    logs: Record<string, BlockLog> = {},
  ) {
    const addresses = Object.keys({ ...blocks, ...logs });
    this.ledgers = new Map(
      addresses.map((address) => [
        address,
        { block: blocks[address] ?? emptyBlock(), log: logs[address] ?? emptyLog() },
      ]),
    );
  }

  get profile(): Profile {
    return this.settings.profile;
  }

  get addresses(): string[] {
    return [...this.ledgers.keys()];
  }

  get record(): StackRecord {
    const blocks = [...this.ledgers].flatMap(([address, { block }]) => (isEmptyBlock(block) ? [] : [[address, block]]));
    return { ...this.header, blocks: Object.fromEntries(blocks) };
  }

  get logs(): Record<string, BlockLog> {
    return mapValues(Object.fromEntries(this.ledgers), ({ log }) => log);
  }

  ledger(address: string): Ledger {
    return this.ledgers.get(address) ?? { block: emptyBlock(), log: emptyLog() };
  }

  /** A copy to read. */
  book(address: string): Book {
    return new Book(this.ledger(address));
  }

  write(address: string, change: (book: Book) => void): void {
    const book = this.book(address);
    change(book);
    this.ledgers.set(address, book.ledger);
  }

  configure(address: string, settings: Partial<Pick<BlockRecord, 'dependsOn' | 'timeouts' | 'preventDestroy'>>): void {
    const { block, log } = this.ledger(address);
    this.ledgers.set(address, { block: { ...block, ...settings }, log });
  }

  traits(address: string): Traits {
    const traits = this.settings.traits[typeOfAddress(address)];
    if (!traits) throw new Error(`This worker does not know the type of ${address}`);
    return traits;
  }

  site(address: string): Site {
    const { target } = this.header;
    if (!target) throw new Error('A stack that is tied to no account holds nothing');
    return { target, profile: this.profile, address, runId: ownRunId() };
  }

  /** Hands a block to a resource workflow, and takes it back. Returns why that stopped short, if it did. */
  async dispatch(address: string, job: ResourceTask['job'], shouldStop: () => boolean): Promise<Failure | undefined> {
    const isFree = (): boolean => !this.errands.has(address) && this.startingBytes < STARTING_BYTES;
    while (!isFree()) await condition(isFree);
    if (shouldStop()) return { kind: 'cancelled', address, message: 'it was cancelled' };

    const traits = this.traits(address);
    const errand = {
      address,
      ticket: uuid4(),
      attempts: job.to === 'converge' && !traits.surveyed ? job.attempts : undefined,
    };
    const task: ResourceTask = {
      site: this.site(address),
      traits,
      ticket: errand.ticket,
      ledger: this.ledger(address),
      job,
      reports: this.errands.size < REPORTING.blocks && workflowInfo().historyLength < REPORTING.events,
    };
    const workflowId = workflowIds.resource(this.header.name, address);
    this.errands.set(address, errand);
    this.reports.delete(address);
    const bytes = jsonBytes(task);
    this.startingBytes += bytes;
    const child = await startWhenVacant<typeof holdfastResource>(WorkflowType.resource, {
      workflowId,
      args: [task],
      summary: `${verbOf(job)} ${address}`,
      profile: this.profile,
    });
    this.startingBytes -= bytes;

    const { result } = await seeThrough(child, shouldStop);
    const ledger =
      result?.ticket === errand.ticket ? this.takeBack(address, result) : await this.salvage(errand, shouldStop);
    return ledger?.isClosed ? ledger.failure : { ...TERMINATED, address };
  }

  /** Recovers what a resource workflow did, after it or its parent was closed without running any code. */
  async salvage({ address, ticket, attempts }: Errand, shouldStop: () => boolean): Promise<ResourceLedger | undefined> {
    const workflowId = workflowIds.resource(this.header.name, address);
    const reading = patiently(this.profile, 'find out what its last workflow did').readResourceLedger(
      workflowId,
      ticket,
    );
    const ledger = await stoppingIf(shouldStop, workflowId, reading);
    if (ledger) return this.takeBack(address, ledger);
    if (attempts !== undefined) this.write(address, (book) => book.suspect(attempts));
    this.errands.delete(address);
    return undefined;
  }

  private takeBack(address: string, ledger: ResourceLedger): ResourceLedger {
    const { block, log, progress } = ledger;
    this.ledgers.set(address, { block, log });
    this.progress.set(address, endedProgress(progress));
    this.errands.delete(address);
    return ledger;
  }
}

function verbOf(job: ResourceTask['job']): string {
  if (job.to === 'converge') return 'apply';
  return job.undo.length === 0 ? 'remove' : job.remove.length === 0 ? 'restore' : 'restore and remove';
}
