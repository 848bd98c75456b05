import { Ec2Error } from '../../protocol/errors.js';
import type { Region } from '../core/region.js';

export function associationNotFound(id: string): Ec2Error {
  return new Ec2Error('InvalidAssociationID.NotFound', `The association ID '${id}' does not exist`);
}

/** Finds an association that the current call can see, and the route table or ACL that holds it. */
export function findAssociation<Holder, Association extends { id: string }>(
  region: Region,
  holders: readonly (Holder & { associations: Set<Association> })[],
  id: string,
): { holder: Holder; association: Association } {
  for (const holder of holders) {
    const association = region.visibility.allSeen(holder.associations).find((candidate) => candidate.id === id);
    if (association) return { holder, association };
  }
  throw associationNotFound(id);
}
