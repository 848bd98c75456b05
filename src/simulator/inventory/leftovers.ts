import type { Region } from '../ec2/core/region.js';
import { live } from './live.js';
import { networkInventory } from './network.js';

export function leftoversOf(region: Region): string[] {
  const { routes, routeTableAssociations, networkAclEntries } = networkInventory(region);
  return [
    ...region.tables.flatMap((table) => live(table).map(({ id }) => `${table.kind.type} ${id}`)),
    ...routes.map(({ destination, routeTableId }) => `route ${destination} in ${routeTableId}`),
    ...routeTableAssociations.map(({ id }) => `route-table-association ${id}`),
    ...networkAclEntries.map(
      ({ egress, ruleNumber, networkAclId }) =>
        `network-acl-entry ${egress ? 'egress' : 'ingress'} ${ruleNumber} in ${networkAclId}`,
    ),
    ...tagsOnDefaults(region),
  ];
}

/** An instance's own interface is implicit too, but it gets its tags from the launch and goes with the instance. */
function tagsOnDefaults(region: Region): string[] {
  return region.tables
    .filter((table) => table !== region.interfaces)
    .flatMap((table) => table.all().filter(({ implicit }) => implicit))
    .flatMap(({ id, tags }) => [...tags.keys()].map((key) => `tag ${key} on ${id}`));
}
