import type { JsonObject } from '../../../model/json.js';

/** For example `spot c5.large in us-east-1a`. It has a file of its own so that `status` need not load the schemas. */
export function describeInstance({
  instance_type,
  availability_zone,
  subnet_id,
  instance_market_options,
}: JsonObject): string {
  const place = availability_zone ?? subnet_id;
  return `${instance_market_options ? 'spot ' : ''}${instance_type}${place ? ` in ${place}` : ''}`;
}
