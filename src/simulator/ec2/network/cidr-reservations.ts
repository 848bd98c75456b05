import { invalidValue } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { ownerAndTags, select } from '../core/describe.js';
import { lookupWithTags } from '../core/filters.js';
import type { Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { readCidr } from './cidr.js';
import type { CidrReservation } from './model.js';

const reservationField = lookupWithTags<CidrReservation>({
  reservationType: (reservation) => reservation.type,
  'subnet-id': (reservation) => reservation.subnet.id,
});

function render(reservation: CidrReservation, region: Region): XmlFields {
  return {
    subnetCidrReservationId: reservation.id,
    subnetId: reservation.subnet.id,
    cidr: reservation.cidr.text,
    reservationType: reservation.type,
    description: reservation.description,
    ...ownerAndTags(reservation, region),
  };
}

export const cidrReservationActions: Handlers = {
  CreateSubnetCidrReservation(region, params) {
    const subnet = region.subnets.get(params.required('SubnetId'));
    const cidr = readCidr(params, 'Cidr');
    if (!subnet.cidr.contains(cidr)) throw invalidValue(`The CIDR ${cidr.text} is not within subnet ${subnet.id}.`);
    if ([...subnet.pool.reserved].some((other) => other.overlaps(cidr))) {
      throw invalidValue(`The CIDR ${cidr.text} overlaps an existing reservation.`);
    }
    const reservation = region.cidrReservations.add({
      ...region.cidrReservations.identityFrom(params),
      subnet,
      cidr,
      type: params.oneOf('ReservationType', ['prefix', 'explicit']) ?? params.missing('ReservationType'),
      description: params.text('Description'),
    });
    subnet.pool.reserved.add(cidr);
    return { subnetCidrReservation: render(reservation, region) };
  },

  GetSubnetCidrReservations(region, params) {
    const subnet = region.subnets.get(params.required('SubnetId'));
    const candidates = region.visibility
      .listed(region.cidrReservations.visible())
      .filter((reservation) => reservation.subnet === subnet);
    const { items, nextToken } = select(region, params, candidates, reservationField);
    const subnetIpv4CidrReservationSet = items.map((reservation) => render(reservation, region));
    return { subnetIpv4CidrReservationSet, subnetIpv6CidrReservationSet: [], nextToken };
  },

  DeleteSubnetCidrReservation(region, params) {
    const reservation = region.cidrReservations.get(params.required('SubnetCidrReservationId'));
    reservation.subnet.pool.reserved.delete(reservation.cidr);
    region.cidrReservations.delete(reservation);
    return { deletedSubnetCidrReservation: render(reservation, region) };
  },
};
