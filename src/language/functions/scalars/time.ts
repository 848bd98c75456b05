import { fail } from '../../faults.js';
import { Num } from '../../values/numbers.js';
import { NUMBER, STRING } from '../../values/types.js';
import { describe, Unknown } from '../../values/value.js';
import { type Builtins, builtin, text } from '../builtin.js';
import {
  LOOSE_RFC_3339,
  type Moment,
  momentText,
  padded,
  parseDuration,
  parseMoment,
  RFC_3339,
  SECOND,
  zoneText,
} from './moments.js';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

function verbsFor({ clock, offset }: Moment): Map<string, string> {
  const [year, hour] = [clock.getUTCFullYear(), clock.getUTCHours()];
  const [month = '', day = ''] = [MONTHS[clock.getUTCMonth()], DAYS[clock.getUTCDay()]];
  const verbs = new Map(
    Object.entries({
      YYYY: padded(year, 4),
      YY: padded(year % 100),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: day,
      EEE: day.slice(0, 3),
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      ZZZZZ: zoneText(offset, ':'),
      ZZZZ: zoneText(offset, ''),
      ZZZ: offset === 0 ? 'UTC' : zoneText(offset, ''),
      Z: offset === 0 ? 'Z' : zoneText(offset, ':'),
    }),
  );
  const counts = {
    M: clock.getUTCMonth() + 1,
    D: clock.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  for (const [letter, count] of Object.entries(counts))
    verbs.set(letter, `${count}`).set(letter + letter, padded(count));
  return verbs;
}

function formatDate(pattern: string, moment: Moment): string {
  const verbs = verbsFor(moment);
  return pattern.replace(/''|'[^']*(?:''[^']*)*'?|([a-zA-Z])\1*/g, (token, letter?: string) => {
    if (letter) return verbs.get(token) ?? fail(`${describe(token)} is not a part of a date: put it in 'quotes'`);
    if (token.length === 1 || !token.endsWith("'")) fail('a quote is not closed');
    return token === "''" ? "'" : token.slice(1, -1).replaceAll("''", "'");
  });
}

function later(moment: Moment, duration: bigint): string {
  const total = BigInt(moment.nanoseconds) + duration;
  const seconds = total / SECOND - (total % SECOND < 0n ? 1n : 0n);
  return momentText({ ...moment, clock: new Date(moment.clock.getTime() + 1000 * Number(seconds)) });
}

function compareMoments(a: Moment, b: Moment): number {
  const instant = ({ clock, offset }: Moment): number => clock.getTime() - 60_000 * offset;
  return Math.sign(instant(a) - instant(b) || a.nanoseconds - b.nanoseconds);
}

/** An operation has one time, so that all its evaluations of an expression agree. */
const planned = builtin({ parameters: [], returns: STRING, isImpure: true }, (_none, _rest, { now }) => {
  const time = now();
  return time === undefined
    ? new Unknown(STRING, true)
    : momentText({ clock: new Date(time), nanoseconds: 0, offset: 0 });
});

const STEPS_A_MOMENT = 100;

export const TIME_FUNCTIONS: Builtins = {
  formatdate: builtin({ parameters: [text, text], returns: STRING }, ([pattern, time], _, { spend }) => {
    spend(STEPS_A_MOMENT + 2 * pattern.length);
    return formatDate(pattern, parseMoment(time, RFC_3339));
  }),
  plantimestamp: planned,
  timeadd: builtin({ parameters: [text, text], returns: STRING }, ([time, duration], _, { spend }) => {
    spend(STEPS_A_MOMENT + 10 * duration.length);
    return later(parseMoment(time, RFC_3339), parseDuration(duration));
  }),
  timecmp: builtin(
    { parameters: [text, text], returns: NUMBER },
    ([a, b]) => new Num(compareMoments(parseMoment(a, LOOSE_RFC_3339), parseMoment(b, LOOSE_RFC_3339))),
  ),
  timestamp: planned,
};
