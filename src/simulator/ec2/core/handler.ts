import type { Strike } from '../../faults/strike.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import type { Region } from './region.js';

/** One action. It checks everything before it changes anything, so that a refusal has no effect. */
export type Handler = (region: Region, params: Params, strikes: readonly Strike[]) => XmlFields;

export type Handlers = Record<string, Handler>;

/** The answer of an action that has nothing to report. */
export const DONE = { return: true };
