import { incorrectState } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import { select } from '../core/describe.js';
import { lookupIn } from '../core/filters.js';
import type { Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { associationNotFound } from '../network/associations.js';
import { renderProfile } from './describe-instances.js';
import type { Instance, ProfileAssociation } from './model.js';
import { instanceFrom, requireState } from './power.js';
import { readProfileArn } from './settings.js';

interface Row {
  serial: number;
  instance: Instance;
  association: ProfileAssociation;
}

const rowField = lookupIn<Row>({ 'instance-id': ({ instance }) => instance.id, state: () => 'associated' });

function visibleRows(region: Region): Row[] {
  return region.instances.visible().flatMap((instance) => {
    const association = region.visibility.seen(instance.profile);
    return association ? { serial: instance.serial, instance, association } : [];
  });
}

function rowById(region: Region, id: string): Row {
  const row = visibleRows(region).find(({ association }) => association.id === id);
  if (!row) throw associationNotFound(id);
  return row;
}

function associate(region: Region, instance: Instance, params: Params): XmlFields {
  const arn = readProfileArn(region, params) ?? params.missing('IamInstanceProfile');
  const association = region.visibility.created({ id: region.newId('iip-assoc'), arn });
  instance.profile = association;
  return { iamInstanceProfileAssociation: render({ instance, association }, 'associating') };
}

function render({ instance, association }: Omit<Row, 'serial'>, state: string): XmlFields {
  return {
    associationId: association.id,
    instanceId: instance.id,
    iamInstanceProfile: renderProfile(association),
    state,
  };
}

export const instanceProfileActions: Handlers = {
  AssociateIamInstanceProfile(region, params) {
    const instance = instanceFrom(region, params);
    requireState(instance, 'running', 'stopped');
    if (instance.profile) throw incorrectState(`There is an existing association for instance ${instance.id}`);
    return associate(region, instance, params);
  },

  ReplaceIamInstanceProfileAssociation(region, params) {
    const { instance } = rowById(region, params.required('AssociationId'));
    if (instance.state !== 'running')
      throw incorrectState(`The instance '${instance.id}' is not in the 'running' state.`);
    return associate(region, instance, params);
  },

  DisassociateIamInstanceProfile(region, params) {
    const row = rowById(region, params.required('AssociationId'));
    row.instance.profile = undefined;
    return { iamInstanceProfileAssociation: render(row, 'disassociating') };
  },

  DescribeIamInstanceProfileAssociations(region, params) {
    const named = params.list('AssociationId').map((id) => rowById(region, id));
    const { items, nextToken } = select(region, params, named.length > 0 ? named : visibleRows(region), rowField);
    region.visibility.allShown(items.map(({ association }) => association));
    return { iamInstanceProfileAssociationSet: items.map((row) => render(row, 'associated')), nextToken };
  },
};
