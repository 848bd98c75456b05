import type { Probe } from '../kinds/probe.js';
import type { AccessReport } from '../model/checkup.js';
import type { Profile } from '../model/profile.js';
import { answering, type Kinds } from './session.js';

/** Someone is waiting for the answer. */
const CALL_MS = 5000;

/** For `holdfast doctor`: whose credentials the worker has, and whether the service answers them. */
export async function checkAccess(kinds: Kinds, usual: Profile, probe: Probe): Promise<AccessReport> {
  const { region } = probe;
  const profile = { ...usual, callMs: CALL_MS };
  const caller = await answering(kinds, { target: { region }, profile }, () => probe.identify(profile));
  if (!caller.ok) return { region, caller };
  const target = { region, account: caller.value.account };
  const read = await answering(kinds, { target, profile }, ({ calls }) => probe.read(calls).then(() => null));
  return { region, caller, read };
}
