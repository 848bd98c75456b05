import { expect, test } from 'vitest';
import { loadStack } from '../../src/index.js';
import { typeOfAddress } from '../../src/model/keys.js';
import { KINDS } from '../../src/resources/index.js';
import { faultSchema } from '../../src/simulator/index.js';
import { CATALOGUE, TRESPASSERS } from './catalogue.js';
import { sequenceOf } from './sequences.js';

const steps = Array.from({ length: 500 }, (_, seed) => sequenceOf(seed).steps).flat();
const stacks = steps.flatMap(({ resources }) => resources ?? []);

test('the sequences of a long run hold every kind, every block and every sort of fault', () => {
  const addresses = new Set(stacks.flatMap(Object.keys));
  expect(addresses).toEqual(new Set(Object.keys({ ...CATALOGUE, ...TRESPASSERS })));
  expect(new Set([...addresses].map(typeOfAddress))).toEqual(new Set(KINDS.map(({ type }) => type)));
  const faults = steps.flatMap(({ troubles }) => troubles.flatMap((it) => ('fault' in it ? it.fault.kind : [])));
  expect(new Set(faults)).toEqual(new Set(faultSchema.options.map(({ shape }) => shape.kind.value)));
});

test('every stack that is drawn is valid', () => {
  const variables = {
    zone: 'us-east-1a',
    vpc: 'vpc-0a1b2c3d',
    subnet: 'subnet-0a1b2c3d',
    gateway: 'igw-0a1b2c3d',
    table: 'rtb-0a1b2c3d',
    acl: 'acl-0a1b2c3d',
    group: 'sg-0a1b2c3d',
    interface: 'eni-0a1b2c3d',
  };
  for (const resources of stacks) {
    const { addresses } = loadStack({ name: 'drawn', region: 'us-east-1', variables, resources });
    expect(addresses.toSorted()).toEqual(Object.keys(resources).sort());
  }
});

test('a seed always stands for the same sequence', () => {
  expect(sequenceOf(7)).toEqual(sequenceOf(7));
  expect(sequenceOf(7)).not.toEqual(sequenceOf(8));
});
