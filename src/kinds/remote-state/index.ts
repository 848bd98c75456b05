import type { Disk } from '../../language/functions/builtin.js';
import { Refusal } from '../../model/protocol.js';
import { noKeyFor } from '../../model/sensitive.js';
import type { AwsOptions } from '../ec2/client/connections.js';
import { ProblemError } from '../errors.js';
import type { LookupKind } from '../kind.js';
import { hasSensitive, outputsIn, type StateOutputs, UnreadableState } from './contents.js';
import { localOutputs } from './local.js';
import { s3Key, s3Url } from './places.js';
import { remoteStateSchema, type StateQuery } from './schema.js';
import { type StateObject, type StateStore, stateProvider } from './store.js';

/** @param isEncrypting Whether the worker has a key. The result of a lookup goes into histories and the record. */
export function remoteStateLookup(options: AwsOptions, isEncrypting: boolean): LookupKind<StateQuery, StateStore> {
  return {
    ...remoteStateSchema,
    provider: stateProvider(options),
    sought: (query) => `there is no state at ${s3Url(objectOf(query))}`,
    async matches(store, query, disk) {
      const outputs = query.backend === 'local' ? submitted(disk, query) : await stored(store, objectOf(query));
      if (!outputs) return [];
      if (hasSensitive(outputs) && !isEncrypting)
        throw new ProblemError('invalid', Refusal.noKey, noKeyFor(`A state that ${store.stack} reads`, 'worker'));
      return [{ ...query, outputs }];
    },
  };
}

function objectOf({ config, workspace }: StateQuery): StateObject {
  return { bucket: config.bucket ?? '', key: s3Key(config, workspace), region: config.region };
}

function submitted(disk: Disk, query: StateQuery): StateOutputs {
  const answer = localOutputs(disk, query);
  if ('fault' in answer) throw new ProblemError('invalid', 'UnreadableState', answer.fault);
  return answer.outputs;
}

async function stored(store: StateStore, object: StateObject): Promise<StateOutputs | undefined> {
  try {
    const text = await store.read(object);
    return text === undefined ? undefined : outputsIn(text);
  } catch (error) {
    const state = `the state ${s3Url(object)}`;
    if (error instanceof UnreadableState) throw new ProblemError('invalid', error.name, `${state} ${error.message}`);
    if (!(error instanceof ProblemError)) throw error;
    const { kind, code, message } = error.problem;
    throw new ProblemError(kind, code, `${state} cannot be read: ${message}`);
  }
}
