import { type Check, diagnose } from '../../client/doctor.js';
import { Exit } from '../exit.js';
import type { ClientOptions } from '../options.js';
import { type Line, report, type Tone } from '../terminal.js';
import { parseRegion } from '../worker-settings.js';

const TONES: Record<Check['status'], Tone> = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' };

export async function doctor({ json, taskQueue, region }: ClientOptions & { region?: string }): Promise<number> {
  const checks = await diagnose({
    taskQueue,
    region: region === undefined ? undefined : parseRegion(region, '--region'),
  });
  report(json, checks, () => checks.map(render));
  const failed = checks.find(({ status }) => status === 'failed')?.subject;
  if (!failed) return Exit.done;
  return failed === 'temporal' || failed === 'worker' ? Exit.unreachable : Exit.failed;
}

function render({ subject, status, message }: Check): Line {
  return { text: `${status.padEnd(9)}${subject.padEnd(12)}${message}`, tone: TONES[status] };
}
