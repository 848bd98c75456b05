import { expect, test } from 'vitest';
import { EC2_KINDS } from '../../src/kinds/ec2/kinds.js';
import { EC2_SCHEMAS } from '../../src/kinds/ec2/schemas.js';
import { CASES } from './cases/index.js';

test('a client and a worker know the same kinds', () => {
  expect(EC2_KINDS.map(({ type }) => type).sort()).toEqual(EC2_SCHEMAS.map(({ type }) => type).sort());
});

test.for(EC2_SCHEMAS)('the conformance suite has a case for $type, which changes each of its arguments', (kind) => {
  const changed = CASES.filter(({ type }) => type === kind.type).flatMap(({ changes = {} }) => Object.keys(changes));
  const changeable = Object.keys(kind.schema.shape).filter((name) => !kind.steering?.includes(name));
  expect([...new Set(changed)].sort()).toEqual(changeable.sort());
});
