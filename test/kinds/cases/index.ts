// A case describes one resource for the conformance suite, which needs one for every kind:
//
//   type        the kind; the resource's address is `${type}.it`
//   title       tells several cases of one kind apart
//   base        the blocks that it needs, which it refers to as `${aws_vpc.main.id}`
//   args        arguments that make its create take as many calls as it can
//   inventory   what the simulator's inventory must then match (`toMatchObject`), or a function that asserts on it
//   deleteOutside(ec2, inventory)   deletes it as someone else would
//   exclusive   an equal one cannot exist beside it, so making one is a conflict
//   changes     for each argument, one change or a list of them, each of
//               { from?, to, base?, data?, how: 'update' | 'replace', inventory }, where `from` and `to` are laid over `args`;
//               a text instead says why the argument cannot be changed by itself
import { computeCases } from './compute.js';
import { networkCases } from './network.js';
import { rulesCases } from './rules.js';

export const CASES = [...networkCases, ...rulesCases, ...computeCases];
