import { uniq } from 'es-toolkit';
import { type Audit, isFlagged } from '../../model/takeover.js';
import { showingWaits } from '../approval.js';
import { withClient } from '../connect.js';
import { Exit, UsageError } from '../exit.js';
import type { ClientOptions } from '../options.js';
import { renderAudit } from '../render/takeover.js';
import { report } from '../terminal.js';

export function audit(options: ClientOptions & { region?: string[] }): Promise<number> {
  return withClient(options, async (holdfast) => {
    const regions = uniq(
      options.region ??
        [process.env.AWS_REGION || [], (await holdfast.list()).flatMap(({ region }) => region ?? [])].flat(),
    );
    if (regions.length === 0) throw new UsageError('No stack has a region to go by. Name one with --region.');
    const audits: Audit[] = [];
    for (const region of regions) audits.push(await showingWaits((waits) => holdfast.audit(region, waits)));
    report(options.json, audits, () => audits.flatMap(renderAudit));
    return audits.some(({ stacks }) => stacks.some(isFlagged)) ? Exit.needsAttention : Exit.done;
  });
}
