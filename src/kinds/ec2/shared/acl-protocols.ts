import { textLike } from './beyond.js';

/** The provider takes every name in IANA's list for an ACL's protocol. These are the others that are in use. */
export const isOtherProtocol = textLike(/^(ah|esp|gre|igmp|ipv4|ipv6|ipv6-icmp|l2tp|ospf|pim|sctp|vrrp)$/i);

export const OTHER_PROTOCOL = 'is not supported by that name: give its number';
