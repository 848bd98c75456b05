// A provider's data source or ephemeral resource, as one more type of lookup.
import type { Section } from '../../model/hosted.js';
import { stringsIn } from '../../model/json.js';
import type { Args } from '../../model/record.js';
import type { Calls } from '../calls.js';
import type { LookupKind } from '../kind.js';
import type { Provider } from '../provider.js';
import { withholdTexts } from '../redaction.js';
import { saysAbsent } from './aws/errors.js';
import type { Connector } from './connection.js';
import { failure, messageOf } from './faults.js';
import { type Outcome, Resources } from './plugin/resources.js';
import { blockSchemaOf, type HostedType } from './schemas.js';

export function hostedLookup(
  hosted: HostedType,
  section: Section,
  connector: Connector,
  provider: Provider<Calls>,
): LookupKind<Args, Calls> {
  const { release, type, schema } = hosted;
  const ask = async (resources: Resources, args: Args): Promise<Outcome> => {
    if (section === 'ephemeral') return resources.open(args);
    const invalid = await resources.validate(args, 'validateData');
    if (invalid.length > 0) throw failure(invalid);
    return resources.readData(args);
  };
  return {
    ...blockSchemaOf(hosted),
    provider,
    matches: (calls, args) =>
      calls.read(() =>
        connector.use(calls, release, args, async ({ plugin }) => {
          const { state, faults } = await ask(new Resources(plugin, type, schema), args);
          if (!state || faults.length > 0) {
            if (saysAbsent(messageOf(faults))) return [];
            throw failure(faults);
          }
          for (const [name, { sensitive }] of Object.entries(schema.fields))
            if (sensitive) withholdTexts(stringsIn(state.values[name]));
          return [state.values];
        }),
      ),
  };
}
