// Other stacks in the same region, which run at the same time as the sequence's own, and under the same faults.
import type { Account } from '../../src/index.js';
import { AMI } from './catalogue.js';
import { duplicates, insist, phantoms, untracked } from './invariants.js';
import type { Importable, Neighbour } from './neighbour.js';
import type { Product } from './product.js';
import { CALM, type Step } from './sequences.js';
import type { Thing } from './things.js';
import { type Setting, User } from './user.js';

/** The sequence's own stack can have the same addresses. */
const BLOCKS = {
  'aws_vpc.main': { cidr_block: '10.0.0.0/16' },
  'aws_instance.fleet': { ami: AMI, instance_type: 't3.micro', count: 2 },
};

export class Rivals {
  readonly users: User[] = [];
  /** The IDs of what the neighbour has made for them to import. */
  readonly offered: string[] = [];
  private readonly accounts = new Map<User, Account>();

  constructor(
    private readonly setting: Setting,
    private readonly product: Product,
    private readonly neighbour: Neighbour,
  ) {}

  owns({ id, stack }: Thing): boolean {
    return this.offered.includes(id) || this.users.some(({ name }) => name === stack);
  }

  /** Does what has to be done before the faults begin, and returns the rest. */
  async prepare(work: NonNullable<Step['rivals']>): Promise<() => Promise<void>> {
    this.setting.figures.events.add(work === 'apply' ? 'second stack' : 'double import');
    if (work !== 'apply') return this.prepareImports(work);
    const user = this.newUser();
    return async () => {
      this.accounts.set(user, await user.resultOf(await user.submit({ ...CALM, resources: BLOCKS })));
    };
  }

  private async prepareImports(type: Importable): Promise<() => Promise<void>> {
    const { id, block } = await this.neighbour.offer(type);
    this.offered.push(id);
    const address = `${type}.found`;
    const step = { ...CALM, resources: { [address]: block } };
    const users = [this.newUser(), this.newUser()];
    return async () => {
      const accounts = await Promise.all(
        users.map(async (user) => {
          const account = await user.resultOf(await user.import(step, { [address]: id }));
          this.accounts.set(user, account);
          return account;
        }),
      );
      insist(accounts.every(({ failure }) => !failure) ? [`two owners: both imports of ${id} succeeded`] : []);
    };
  }

  /** Each record equals what EC2 holds, and nothing is in two of them. */
  async violations(things: Thing[]): Promise<string[]> {
    const records = await Promise.all(this.users.map(async (user) => (await user.status()).inventory));
    const ids = records.flat().map(({ id }) => id);
    return [
      ...this.offered.filter((id) => ids.indexOf(id) !== ids.lastIndexOf(id)).map((id) => `two owners: ${id}`),
      ...this.users.flatMap((user, at) => {
        const record = records[at] ?? [];
        const made = things.filter(({ id, stack }) => stack === user.name && !this.offered.includes(id));
        const isWhole = !this.accounts.get(user)?.failure;
        return [...untracked(made, record), ...duplicates(record), ...(isWhole ? phantoms(things, record) : [])];
      }),
    ];
  }

  /** Destroys those whose operation succeeded, or those whose operation did not. */
  async destroy(whose: 'succeeded' | 'failed'): Promise<void> {
    for (const [user, { failure }] of this.accounts) {
      if (whose !== (failure ? 'failed' : 'succeeded')) continue;
      const account = await user.resultOf(await user.submit(CALM));
      insist(account.failure ? [`stopped without cause: ${user.name}, ${JSON.stringify(account.failure)}`] : []);
    }
  }

  private newUser(): User {
    const user = new User(`${this.setting.region}-rival-${this.users.length + 1}`, this.setting, this.product);
    this.users.push(user);
    return user;
  }
}
