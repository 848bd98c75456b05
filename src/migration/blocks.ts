// The blocks of a format 1 record, as the children and the lookups in a history change them.
import { mapValues } from '../model/json.js';
import { typeOfAddress } from '../model/keys.js';
import { type BlockLog, emptyLog, type Ledger } from '../model/ledger.js';
import type { Answer } from '../model/problem.js';
import { type BlockRecord, emptyBlock, type Intent, isEmptyBlock, membersOf } from '../model/record.js';
import type { Arrival, Settings, Site } from '../model/work.js';
import { Book } from '../workflows/book.js';
import type { OldTask, ReadLedger } from './format-1.js';
import { type Call, type Histories, resultOf } from './history.js';
import { readOldResource } from './read-resource.js';

export class OldBlocks {
  private readonly ledgers: Map<string, Ledger>;

  constructor(blocks: Record<string, BlockRecord>, logs: Record<string, BlockLog> = {}) {
    this.ledgers = new Map(
      Object.keys({ ...blocks, ...logs }).map((address) => [
        address,
        { block: blocks[address] ?? emptyBlock(), log: logs[address] ?? emptyLog() },
      ]),
    );
  }

  get blocks(): Record<string, BlockRecord> {
    return Object.fromEntries(
      [...this.ledgers].flatMap(([address, { block }]) => (isEmptyBlock(block) ? [] : [[address, block]])),
    );
  }

  get logs(): Record<string, BlockLog> {
    return mapValues(Object.fromEntries(this.ledgers), ({ log }) => log);
  }

  get addresses(): string[] {
    return [...this.ledgers.keys()];
  }

  get(address: string): Ledger {
    return this.ledgers.get(address) ?? { block: emptyBlock(), log: emptyLog() };
  }

  set(address: string, { block, log }: Ledger): void {
    this.ledgers.set(address, { block, log });
  }

  write(address: string, change: (book: Book) => void): void {
    const book = new Book(this.get(address));
    change(book);
    this.set(address, book.ledger);
  }

  /** Takes a block back from its resource workflow, whether or not that has returned. */
  async takeBack(histories: Histories, child: Call): Promise<{ task: OldTask; ledger: ReadLedger }> {
    const [task] = await child.input<[OldTask]>();
    const ledger = await readOldResource(histories, child);
    this.set(task.site.address, ledger);
    return { task, ledger };
  }

  /** A lookup may have closed an intent. Left open, one of a kind with no tags could later claim someone else's. */
  async noteLook(call: Call, { profile, traits }: Settings): Promise<void> {
    const [{ address }, { attempt }] = await call.input<[Site, Intent]>();
    const answer = await resultOf<Answer<Arrival[]>>(call);
    const guard = traits[typeOfAddress(address)]?.repeatGuard;
    if (!answer?.ok || !guard) return;
    const blocks = answer.value.length > 0 ? [...this.ledgers.values()] : [];
    const recorded = new Set(blocks.flatMap(({ block }) => membersOf(block).map(({ id }) => id)));
    const look = { arrivals: answer.value.filter(({ id }) => !recorded.has(id)), oldest: call.at - profile.sweepMs };
    this.write(address, (book) => book.noteLook(attempt, look, guard));
  }
}
