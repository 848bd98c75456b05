// A state file of the hosted resources. It has what no import can read, such as a private key.
import { randomUUID } from 'node:crypto';
import { type JsonObject, own } from '../../model/json.js';
import type { Providers } from './providers.js';
import type { Resource } from './resources.js';

export function stateOf(all: Resource[], providers: Providers): string {
  const resources = all.flatMap((resource) => {
    const [type, name] = resource.address.split('.');
    const instances = instancesOf(resource);
    return instances.length > 0
      ? [{ mode: 'managed', type, name, provider: providers.addressOf(resource), instances }]
      : [];
  });
  const state = { version: 4, terraform_version: '1.5.0', serial: 1, lineage: randomUUID(), outputs: {}, resources };
  return `${JSON.stringify(state, null, 2)}\n`;
}

function instancesOf({ members, handover, sensitive, dependsOn }: Resource): JsonObject[] {
  return members.flatMap(({ id, key, args }) => {
    const entry = own(handover.members ?? {}, id)?.state;
    // Terraform plans an update where these differ from what the configuration marks.
    const marked = sensitive
      .map((path) => path.split(/\.(.*)/s, 2))
      .filter(([name = '']) => name in args && name in Object(entry?.attributes));
    const sensitive_attributes = marked.map(([name, inner]) => [
      { type: 'get_attr', value: name },
      ...(inner === undefined ? [] : [{ type: 'index', value: { value: inner, type: 'string' } }]),
    ]);
    return entry ? [{ index_key: key ?? undefined, ...entry, sensitive_attributes, dependencies: dependsOn }] : [];
  });
}
