// A listing that leaves a resource out is no proof that it is gone. Only EC2's answer about that very ID is.

import type { Filter } from '@aws-sdk/client-ec2';
import { chunk, uniq } from 'es-toolkit';
import { NOT_VISIBLE, notYet, ProblemError } from '../../errors.js';
import { MALFORMED_ID } from '../errors.js';
import type { Ec2 } from './ec2.js';
import { byIds } from './filters.js';

/** How one Describe call reads resources of one kind. */
export interface Listing<T> {
  /** The filter on their IDs. Without one, all are listed. */
  idFilter?: string;
  notFound: RegExp;
  idOf(item: T): string | undefined;
  describe(ec2: Ec2, filters: Filter[], ids?: string[]): Promise<T[]>;
  /** For a kind that EC2 can pass over in silence once it is gone. */
  isGone?(ec2: Ec2, id: string): Promise<boolean>;
}

const IDS_PER_CALL = 200;

/**
 * Leaves out only what EC2 says does not exist. It asks by a filter first, as one unknown ID fails a whole call that
 * names it.
 */
export async function readByIds<T>(ec2: Ec2, listing: Listing<T>, ids: readonly string[]): Promise<T[]> {
  const { idFilter, describe } = listing;
  if (ids.length === 0) return [];
  const listed = await (idFilter ? byIds(idFilter, ids, (filters) => describe(ec2, filters)) : describe(ec2, []));
  return [...among(listing, listed, ids), ...(await readOmitted(ec2, listing, listed, ids))];
}

/** Asks by ID for those of `ids` that `listed` lacks, and returns the ones that exist after all. */
export async function readOmitted<T>(ec2: Ec2, listing: Listing<T>, listed: T[], ids: readonly string[]): Promise<T[]> {
  const batches = chunk(lacking(listing, listed, ids), IDS_PER_CALL).map((batch) => readNamed(ec2, listing, batch));
  return (await Promise.all(batches)).flat();
}

async function readNamed<T>(ec2: Ec2, listing: Listing<T>, ids: string[]): Promise<T[]> {
  if (ids.length === 0) return [];
  const answer = await listing.describe(ec2, [], ids).catch((error: unknown) => {
    if (!(error instanceof ProblemError)) throw error;
    if (listing.notFound.test(error.problem.code) || MALFORMED_ID.test(error.problem.code)) return error;
    throw error;
  });
  if (answer instanceof ProblemError) {
    if (ids.length === 1) return [];
    const named = new Set(answer.message.split(/[^\w-]+/));
    const rest = ids.filter((id) => !named.has(id));
    const parts = rest.length < ids.length ? [rest] : chunk(ids, Math.ceil(ids.length / 2));
    return (await Promise.all(parts.map((part) => readNamed(ec2, listing, part)))).flat();
  }
  for (const id of lacking(listing, answer, ids)) {
    if (!(await listing.isGone?.(ec2, id)))
      throw notYet(NOT_VISIBLE, `EC2 neither shows ${id} nor says that it is gone`);
  }
  return among(listing, answer, ids);
}

function among<T>({ idOf }: Listing<T>, items: T[], ids: readonly string[]): T[] {
  const wanted = new Set<string | undefined>(ids);
  return items.filter((item) => wanted.has(idOf(item)));
}

function lacking<T>({ idOf }: Listing<T>, items: T[], ids: readonly string[]): string[] {
  const shown = new Set(items.map(idOf));
  return uniq(ids).filter((id) => id && !shown.has(id));
}
