// What the provider takes as a route's `gateway_id` besides an internet gateway.
import type { PlainMap } from '../../../language/plain.js';
import { isEmpty } from '../../../language/plain.js';
import { textLike } from './beyond.js';

export const isOtherGateway = textLike(/^(local$|(vgw|vpce|tgw|pcx|eigw|lgw|cagw|eni)-)/);

export const OTHER_GATEWAY = 'is supported only for an internet gateway or a NAT gateway';

/** EC2 takes a NAT gateway there too, and many configurations rely on that. Returns the arguments to override. */
export function natAsGateway({ gateway_id: gateway, nat_gateway_id: nat }: PlainMap): PlainMap {
  return textLike(/^nat-/)(gateway) && isEmpty(nat) ? { gateway_id: undefined, nat_gateway_id: gateway } : {};
}
