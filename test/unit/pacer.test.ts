import { beforeEach, describe, expect, test, vi } from 'vitest';
import { Pacer } from '../../src/kinds/ec2/client/pacer.js';

test("the pacer spends EC2's burst, then holds calls to its rate, and slows down after a throttle", () => {
  const waits = (pacer, action, instances, calls, percent) =>
    Array.from({ length: calls }, () => {
      const turn = pacer.turn('lab', action, instances, percent);
      turn.take();
      return turn.waitMs > 0;
    });
  expect(waits(new Pacer(), 'RunInstances', 1, 6)).toEqual([false, false, false, false, false, true]);
  expect(waits(new Pacer(), 'RunInstances', 500, 3)).toEqual([false, false, true]);

  expect(waits(new Pacer(), 'RunInstances', 1, 3, 40)).toEqual([false, false, true]);
  expect(waits(new Pacer(), 'RunInstances', 500, 2, 25)).toEqual([false, true]);

  const pacer = new Pacer();
  pacer.turn('lab', 'CreateNatGateway', 0).refused(true);
  expect(pacer.turn('lab', 'CreateNatGateway', 0).waitMs).toBeGreaterThan(0);
  expect(pacer.turn('lab', 'CreateVpc', 0).waitMs).toBe(0);
});

describe('calls that are postponed at an empty bucket of two a second', () => {
  let pacer = new Pacer();
  const turn = (stack = 'big', instances = 1) => pacer.turn(stack, 'RunInstances', instances);
  const postpone = (stack, calls, mostMs = Infinity) =>
    Array.from({ length: calls }, () => turn(stack).postpone(mostMs));
  const empty = () => {
    while (turn().waitMs === 0) turn().take();
  };

  beforeEach(() => {
    vi.useFakeTimers();
    pacer = new Pacer();
    empty();
    return () => vi.useRealTimers();
  });

  test('come back one for each token', () => {
    expect(postpone('big', 4)).toEqual([500, 1000, 1500, 2000]);
  });

  test("are not put behind another stack's", () => {
    postpone('big', 400);
    expect(postpone('small', 2)).toEqual([500, 1000]);
  });

  test('are not put behind those that never came back', () => {
    postpone('big', 400);
    vi.advanceTimersByTime(2500);
    empty();
    expect(postpone('big', 1)).toEqual([500]);
  });

  test('come back before their time is up', () => {
    postpone('big', 400);
    expect(postpone('big', 1, 5000)).toEqual([5000]);
  });

  test.for([0.6, 0.8, 0.95])('leave no token unused, when they need %d of the time that they have', (part) => {
    const [calls, leastMs, startedAt] = [300, 150_000, Date.now()];
    const deadline = startedAt + leastMs / part;
    const dueAt = Array(calls).fill(startedAt);
    while (dueAt.length > 0 && Date.now() < deadline) {
      vi.setSystemTime(dueAt.sort((a, b) => a - b).shift());
      const next = turn();
      if (next.waitMs <= 700) next.take();
      else dueAt.push(Date.now() + next.postpone((deadline - Date.now()) / 2));
    }
    expect(dueAt).toHaveLength(0);
    expect(Date.now() - startedAt).toBeLessThanOrEqual(leastMs);
  });

  test('are not put behind a launch that waits for more than a call', () => {
    turn('big', 990).take();
    expect(turn('big', 500).postpone(Infinity)).toBeGreaterThan(200_000);
    expect(turn().postpone(Infinity)).toBe(1500);
  });
});
