import { hasDependencies, invalidValue } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe, ownerAndTags } from '../core/describe.js';
import { partFields } from '../core/filters.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import type { Resource } from '../core/table.js';
import { FINAL_RULE_NUMBER } from './acl-entries.js';
import { findAssociation } from './associations.js';
import type { AclAssociation, AclEntry, NetworkAcl, Subnet, Vpc } from './model.js';

export function addDefaultAcl(region: Region, vpc: Vpc): void {
  const acl = addAcl(region, region.networkAcls.implicitIdentity(), vpc);
  for (const entry of allTraffic(100, 'allow')) acl.entries.add(entry);
}

export function joinDefaultAcl(region: Region, subnet: Subnet): void {
  const acl = region.networkAcls.all().find(({ vpc, implicit }) => implicit && vpc === subnet.vpc);
  if (acl) associate(region, acl, subnet);
}

function addAcl(region: Region, identity: Resource, vpc: Vpc): NetworkAcl {
  const entries = new Set(allTraffic(FINAL_RULE_NUMBER, 'deny'));
  return region.networkAcls.add({ ...identity, vpc, entries, associations: new Set(), formerAssociations: new Map() });
}

function allTraffic(ruleNumber: number, ruleAction: AclEntry['ruleAction']): AclEntry[] {
  const entry = { ruleNumber, ruleAction, protocol: '-1', cidrBlock: '0.0.0.0/0', implicit: true };
  return [false, true].map((egress) => ({ ...entry, egress }));
}

function associate(region: Region, acl: NetworkAcl, subnet: Subnet): AclAssociation {
  const association = region.visibility.created({ id: region.newId('aclassoc'), subnet });
  acl.associations.add(association);
  return association;
}

/** A subnet always has an ACL, so while its move lags it is still listed under the one that it left. */
function seenAssociations(acl: NetworkAcl, { visibility }: Region): AclAssociation[] {
  const stale = [...acl.formerAssociations].filter(([, successor]) => !visibility.sees(successor));
  return visibility.allSeen([...acl.associations, ...stale.map(([former]) => former)]);
}

function render(acl: NetworkAcl, region: Region): XmlFields {
  const { visibility } = region;
  return {
    networkAclId: acl.id,
    vpcId: acl.vpc.id,
    default: acl.implicit,
    entrySet: visibility
      .allShown(acl.entries)
      .sort((a, b) => a.ruleNumber - b.ruleNumber)
      .map((entry) => ({ ...entry, implicit: undefined })),
    associationSet: visibility.allShown(seenAssociations(acl, region)).map(({ id, subnet }) => ({
      networkAclAssociationId: id,
      networkAclId: acl.id,
      subnetId: subnet.id,
    })),
    ...ownerAndTags(acl, region),
  };
}

const entryField = partFields((acl: NetworkAcl) => acl.entries);

export const networkAclActions: Handlers = {
  CreateNetworkAcl: (region, params) =>
    region.tokens.once(params, () => {
      const acl = addAcl(region, region.networkAcls.identityFrom(params), region.vpcs.get(params.required('VpcId')));
      return () => ({ networkAcl: render(acl, region) });
    }),

  DescribeNetworkAcls: describe({
    table: (region) => region.networkAcls,
    idParam: 'NetworkAclId',
    resultSet: 'networkAclSet',
    render,
    filters: {
      'network-acl-id': (acl) => acl.id,
      'vpc-id': (acl) => acl.vpc.id,
      default: (acl) => acl.implicit,
      'association.association-id': (acl, region) => seenAssociations(acl, region).map(({ id }) => id),
      'association.subnet-id': (acl, region) => seenAssociations(acl, region).map(({ subnet }) => subnet.id),
      'entry.rule-number': entryField((entry) => entry.ruleNumber),
      'entry.egress': entryField((entry) => entry.egress),
      'entry.protocol': entryField((entry) => entry.protocol),
      'entry.rule-action': entryField((entry) => entry.ruleAction),
      'entry.cidr': entryField((entry) => entry.cidrBlock),
    },
  }),

  DeleteNetworkAcl(region, params) {
    const acl = region.networkAcls.get(params.required('NetworkAclId'));
    if (acl.implicit) throw invalidValue(`cannot delete default network ACL ${acl.id}`);
    if (acl.associations.size > 0) throw hasDependencies('networkAcl', acl.id);
    region.networkAcls.delete(acl);
    return DONE;
  },

  ReplaceNetworkAclAssociation(region, params) {
    const { holder, association } = findAssociation(region, region.networkAcls.all(), params.required('AssociationId'));
    const acl = region.networkAcls.get(params.required('NetworkAclId'));
    if (acl.vpc !== holder.vpc) throw invalidValue(`Network ACL ${acl.id} and the subnet belong to different networks`);
    const successor = associate(region, acl, association.subnet);
    holder.associations.delete(association);
    holder.formerAssociations.set(association, successor);
    return { newAssociationId: successor.id };
  },
};
