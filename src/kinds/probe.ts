import type { Profile } from '../model/profile.js';
import type { Calls } from './calls.js';

/** What `holdfast doctor` asks of a service in one region. */
export interface Probe {
  region: string;
  /** Whose credentials the worker has. */
  identify(profile: Profile): Promise<{ account: string; arn?: string }>;
  /** Makes any one read. */
  read(calls: Calls): Promise<void>;
}
