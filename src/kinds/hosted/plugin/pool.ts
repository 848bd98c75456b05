// The providers that one worker runs. Asking one to stop ends all its calls, so no two stacks share a process.
import { notYet } from '../../errors.js';
import type { CallName, Reply } from './protocol.js';

/** A provider that has been configured. */
export interface Plugin {
  readonly hasEnded: boolean;
  call(name: CallName, request: object): Promise<Reply>;
  end(): void;
}

/** Of one provider. AWS's takes a few hundred megabytes. */
const MOST_PROCESSES = 8;

/** An idle process is ended after the first. It gives way to another stack after the second, as its own may go on. */
const IDLE_MS = { most: 30_000, least: 1500 };

const LOOK_AGAIN_MS = 100;

interface Entry {
  source: string;
  key: string;
  starting: Promise<Plugin>;
  plugin?: Plugin;
  users: number;
  idleSince: number;
  /** It has been asked to stop, and takes no more work. */
  isRetired?: boolean;
  timer?: NodeJS.Timeout;
}

export interface Lending {
  source: string;
  /** Stands for the stack, the release and its configuration. */
  key: string;
  start(): Promise<Plugin>;
  /** When to give up waiting for a turn. */
  until: number;
}

export class Pool {
  private readonly entries = new Set<Entry>();

  /** @param work Is also given a way to ask the provider to stop. */
  async lend<T>(lending: Lending, work: (plugin: Plugin, stop: () => void) => Promise<T>): Promise<T> {
    const entry = await this.claim(lending);
    try {
      const plugin = await entry.starting;
      entry.plugin = plugin;
      return await work(plugin, () => {
        entry.isRetired = true;
        plugin.call('stop', {}).catch(() => plugin.end());
      });
    } finally {
      entry.idleSince = Date.now();
      if (--entry.users === 0) {
        if (entry.isRetired || !entry.plugin || entry.plugin.hasEnded) this.drop(entry);
        else entry.timer = setTimeout(() => this.drop(entry), IDLE_MS.most).unref();
      }
    }
  }

  close(): void {
    for (const entry of this.entries) this.drop(entry);
  }

  private async claim({ source, key, start, until }: Lending): Promise<Entry> {
    for (;;) {
      for (const entry of this.entries) if (entry.plugin?.hasEnded) this.drop(entry);
      const kin = [...this.entries].filter((entry) => entry.source === source);
      let own = kin.find((entry) => entry.key === key && !entry.isRetired);
      const [idlest] = kin.filter(({ users }) => users === 0).sort((a, b) => a.idleSince - b.idleSince);
      const hasRoom = kin.length < MOST_PROCESSES;
      if (!own && (hasRoom || (idlest && Date.now() >= idlest.idleSince + IDLE_MS.least))) {
        if (!hasRoom && idlest) this.drop(idlest);
        own = { source, key, starting: start(), users: 0, idleSince: 0 };
        this.entries.add(own);
      }
      if (own) {
        clearTimeout(own.timer);
        own.users++;
        return own;
      }
      if (Date.now() >= until) throw notYet('ProvidersBusy', `all ${MOST_PROCESSES} processes of ${source} are in use`);
      await new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
    }
  }

  private drop(entry: Entry): void {
    clearTimeout(entry.timer);
    this.entries.delete(entry);
    entry.starting.then(
      (plugin) => plugin.end(),
      () => undefined,
    );
  }
}
