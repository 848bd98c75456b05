import { closest } from 'fastest-levenshtein';

/** The end of a message about a name that does not exist. */
export function didYouMean(name: string, valid: readonly string[]): string {
  return valid.length > 0 ? `; did you mean "${closest(name.slice(0, 200), valid)}"?` : '';
}
