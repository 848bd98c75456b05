// Timestamps and durations, as Go reads and writes them.
import { fail } from '../../faults.js';
import { describe } from '../../values/value.js';

export interface Moment {
  /** Its UTC fields show the time in the moment's own zone, to the second. */
  clock: Date;
  nanoseconds: number;
  /** Minutes ahead of UTC. */
  offset: number;
}

export const SECOND = 1_000_000_000n;

/**
 * Undefined where there is no such date or time.
 *
 * @param fields The year, month, day, hour, minute, second, fraction of a second and zone, as they were written.
 */
export function momentFrom(fields: readonly (string | undefined)[]): Moment | undefined {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields.map((field) => Number(field ?? 0));
  const [fraction = '', zone = 'Z'] = fields.slice(6);
  const [hours, minutes] = [Number(zone.slice(1, 3)), Number(zone.slice(4))];
  const clock = new Date(0);
  clock.setUTCFullYear(year, month - 1, day);
  if (clock.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  if (hours > 24 || minutes > 60) return undefined;
  clock.setUTCHours(hour, minute, second);
  const offset = (zone.startsWith('-') ? -1 : 1) * (60 * hours + minutes);
  return { clock, nanoseconds: Number(fraction.slice(0, 9).padEnd(9, '0')), offset };
}

export const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/** What `timecmp` takes. */
export const LOOSE_RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

export function parseMoment(written: string, form: RegExp): Moment {
  const match = form.exec(written);
  return (
    (match && momentFrom(match.slice(1))) ?? fail(`${describe(written)} is not a time such as 2030-01-31T12:00:00Z`)
  );
}

export function padded(field: number, digits = 2): string {
  return (field < 0 ? '-' : '') + String(Math.abs(field)).padStart(digits, '0');
}

export function zoneText(offset: number, separator: string): string {
  const size = Math.abs(offset);
  return `${offset < 0 ? '-' : '+'}${padded(Math.floor(size / 60))}${separator}${padded(size % 60)}`;
}

export function momentText({ clock, offset }: Moment): string {
  const rest = clock.toISOString().slice(-20, -5);
  return padded(clock.getUTCFullYear(), 4) + rest + (offset === 0 ? 'Z' : zoneText(offset, ':'));
}

const UNITS = new Map([
  ['ns', 1n],
  ['us', 1000n],
  ['\u00b5s', 1000n],
  ['\u03bcs', 1000n],
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', 3600n * SECOND],
]);

/** In nanoseconds, which have to fit 64 bits. */
export function parseDuration(written: string): bigint {
  const refuse = (): never => fail(`${describe(written)} is not a duration such as 1h30m, of at most 292 years`);
  const unsigned = written.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  if (unsigned === '') refuse();
  let total = 0n;
  for (const [all, whole = '', fraction = '', name = ''] of unsigned.matchAll(/(?!$)(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    const unit = UNITS.get(name) ?? refuse();
    if (!/\d/.test(all) || Number(whole) > 2 ** 63) refuse();
    const places = fraction.slice(0, 18);
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(places) * (Number(unit) / 10 ** places.length)));
  }
  const signed = written.startsWith('-') ? -total : total;
  return BigInt.asIntN(64, signed) === signed ? signed : refuse();
}
