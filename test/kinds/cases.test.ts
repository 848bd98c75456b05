import { expect, test } from 'vitest';
import { DRIVERS } from '../../src/activities/drivers/index.js';
import { KINDS } from '../../src/resources/index.js';
import { CASES } from './cases/index.js';

test('every kind has a driver', () => {
  expect(DRIVERS.map(({ kind }) => kind.type).sort()).toEqual(KINDS.map(({ type }) => type).sort());
});

test.for(KINDS)('the conformance suite has a case for $type, which changes each of its arguments', (kind) => {
  const changed = CASES.filter(({ type }) => type === kind.type).flatMap(({ changes = {} }) => Object.keys(changes));
  expect([...new Set(changed)].sort()).toEqual(Object.keys(kind.schema.shape).sort());
});
