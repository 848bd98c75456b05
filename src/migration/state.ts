import { definedEntries, type Json } from '../model/json.js';
import type { RequestNote, StackState } from '../model/protocol.js';
import { RECORD_FORMAT, type StackRecord } from '../model/record.js';
import type { Source } from '../model/source.js';
import type { OldRecord, OldState } from './format-1.js';

export function upgradeRecord(record: OldRecord): StackRecord {
  return { ...record, format: RECORD_FORMAT, outputs: record.outputs && upgradeSource(record.outputs) };
}

/** Format 1 held the templates of locals among the values. */
export function upgradeSource(source: Source): Source {
  const entries = definedEntries(source.values);
  const isLocal = ([name]: [string, Json]): boolean => name.startsWith('local.');
  if (!entries.some(isLocal)) return source;
  const definitions = entries.filter(isLocal).map(([name, template]) => [name, { template }]);
  const values = entries.filter((entry) => !isLocal(entry));
  return { ...source, values: Object.fromEntries(values), definitions: Object.fromEntries(definitions) };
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
