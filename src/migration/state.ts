import type { RequestNote, StackState } from '../model/protocol.js';
import { RECORD_FORMAT, type StackRecord } from '../model/record.js';
import type { OldRecord, OldState } from './format-1.js';

export function upgradeRecord(record: OldRecord): StackRecord {
  return { ...record, format: RECORD_FORMAT };
}

/** A state of today's format, or of a later one, is left as it is. */
export function upgradeState(state: OldState | StackState): StackState {
  if ('requests' in state) return state;
  const { record, accounts, swept, running, extensions = [] } = state;
  const requests = [
    ...[...(running ? [running] : []), ...accounts].map(
      ({ requestId, operation }): RequestNote => ({ requestId, kind: operation }),
    ),
    ...extensions.map((requestId): RequestNote => ({ requestId, kind: 'extend' })),
  ];
  return { record: upgradeRecord(record), accounts, requests, swept, attention: [], running };
}
