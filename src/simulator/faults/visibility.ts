import { type Strike, strikesOf } from './strike.js';

/** What one `lag` or `flicker` strike hides. */
interface Veil {
  flickers: boolean;
  only: readonly string[] | undefined;
  lifted: boolean;
  /** The read that was allowed to see each flickering thing. */
  glimpses: WeakMap<object, Viewer>;
}

/** The call being handled. */
interface Viewer {
  action: string;
  veils: readonly Veil[];
  /** The IDs that its `omit` strikes leave out. */
  omitted: readonly string[];
}

export function isRead(action: string): boolean {
  return /^(Describe|Get)/.test(action);
}

/**
 * Eventual consistency. Handlers are synchronous, so there is at most one current call: what it creates goes behind
 * its veils, and what it looks for may be behind an earlier call's. Outside a call everything is visible.
 */
export class Visibility {
  private readonly veiled = new WeakMap<object, readonly Veil[]>();
  private viewer: Viewer | undefined;

  during<T>(action: string, strikes: readonly Strike[], handle: () => T): T {
    const veils = strikesOf(strikes, 'lag', 'flicker').map((strike) => {
      const veil = { flickers: strike.kind === 'flicker', only: strike.only, lifted: false, glimpses: new WeakMap() };
      strike.hold(() => {
        veil.lifted = true;
      });
      return veil;
    });
    this.viewer = { action, veils, omitted: strikesOf(strikes, 'omit').map(({ id }) => id) };
    try {
      return handle();
    } finally {
      this.viewer = undefined;
    }
  }

  /** Marks a thing as made by the current call. */
  created<T extends object>(thing: T): T {
    if (this.viewer?.veils.length) this.veiled.set(thing, this.viewer.veils);
    return thing;
  }

  sees(thing: object): boolean {
    const { viewer } = this;
    if (!viewer) return true;
    return this.veilsOver(thing, viewer).every(
      (veil) => veil.flickers && isRead(viewer.action) && (veil.glimpses.get(thing) ?? viewer) === viewer,
    );
  }

  /** The thing, if it exists and the current call can see it. */
  seen<T extends object>(thing: T | undefined): T | undefined {
    return thing && this.sees(thing) ? thing : undefined;
  }

  /** As `seen`, for a thing that is going into the answer: this uses up a flicker's one glimpse. */
  shown<T extends object>(thing: T | undefined): T | undefined {
    const { viewer } = this;
    if (!thing || !this.sees(thing)) return undefined;
    if (viewer) for (const veil of this.veilsOver(thing, viewer)) veil.glimpses.set(thing, viewer);
    return thing;
  }

  allSeen<T extends object>(things: Iterable<T>): T[] {
    return [...things].filter((thing) => this.sees(thing));
  }

  allShown<T extends object>(things: Iterable<T>): T[] {
    return [...things].filter((thing) => this.shown(thing));
  }

  /** What a listing holds of these resources. One that it omits is still there for a call that names it. */
  listed<T extends { id: string }>(resources: readonly T[]): T[] {
    return resources.filter(({ id }) => !this.viewer?.omitted.includes(id));
  }

  private veilsOver(thing: object, viewer: Viewer): readonly Veil[] {
    const veils = this.veiled.get(thing);
    if (!veils || veils === viewer.veils) return [];
    return veils.filter((veil) => !veil.lifted && (veil.only?.includes(viewer.action) ?? true));
  }
}
