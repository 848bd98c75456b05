// What an export needs to know of a block that its record does not say, and only a worker can find out.
import type { JsonObject } from './json.js';
import type { Profile } from './profile.js';
import type { BlockRecord, Target } from './record.js';

/** The arguments that are written as nested blocks, each with those among its own. */
export type Layout = { [name: string]: Layout };

export type HandedMember = {
  /** The ID, or the identity, by which its provider has just imported it. */
  importKey?: string | JsonObject;
  /** Its entry for a state file, where that was asked for. It can hold secrets. */
  state?: JsonObject;
};

export type Handover = {
  /** The text of secret arguments, by the digest that the record has. */
  texts?: Record<string, string>;
  /** The rest is for a hosted block: the layout of its arguments, and of its provider's settings. */
  layout?: Layout;
  settings?: Layout;
  /** By ID. One that is gone is left out. */
  members?: Record<string, HandedMember>;
  /** The arguments that an import does not read back as they are. */
  unread?: string[];
};

export type HandoverRequest = {
  target: Target;
  profile: Profile;
  address: string;
  block: BlockRecord;
  withState: boolean;
};

/** `revision` is that of the record which they are for. */
export type Handovers = { revision: string; blocks: Record<string, Handover> };
