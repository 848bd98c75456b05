// Values that the provider takes and a kind's schema does not. They are unsupported, where the schema would call them wrong.
import { isEmpty, type Plain, type PlainMap, UNKNOWN } from '../../../language/plain.js';
import type { TerraformView } from '../../terraform-view.js';

export type Respell = NonNullable<TerraformView['respell']>;

/** Each sees the arguments as the file gives them. */
export function allOf(...respells: Respell[]): Respell {
  return (given, refuse, where) =>
    Object.fromEntries(respells.flatMap((respell) => Object.entries(respell(given, refuse, where))));
}

/** What is refused goes on as unknown, so that the schema does not report it a second time. */
export function beyond(
  argument: string,
  applies: (value: Plain | undefined, given: PlainMap) => boolean,
  message: string,
): Respell {
  return (given, refuse) => {
    if (!applies(given[argument], given)) return {};
    refuse(argument, message);
    return { [argument]: UNKNOWN };
  };
}

export function textLike(pattern: RegExp): (value: Plain | undefined) => boolean {
  return (value) => typeof value === 'string' && pattern.test(value);
}

/** One that is unknown may yet turn out to be unset. */
export function notBeside(argument: string, other: string): Respell {
  const isSet = (value: Plain | undefined): boolean => value !== UNKNOWN && !isEmpty(value);
  return beyond(
    argument,
    (value, given) => isSet(value) && isSet(given[other]),
    `is not supported together with ${other}: take one of them out`,
  );
}
