// Gives a provider the file that an argument names, for the length of one call. It is told of the copy, and the record of the path as written.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileArgumentOf } from '../../language/hosted/files.js';
import type { PlainMap } from '../../language/plain.js';
import type { Args } from '../../model/record.js';
import type { Outcome, Plan } from './plugin/resources.js';
import { type Records, revealedIn } from './records.js';

export async function applyWithFile({ hosted, resources }: Records, plan: Plan, args: Args): Promise<Outcome> {
  const name = fileArgumentOf(hosted) ?? '';
  const written = args[name];
  if (typeof written !== 'string' || !written) return resources.apply(plan);
  const folder = await mkdtemp(join(tmpdir(), 'holdfast-upload-'));
  try {
    const [copy, content] = [join(folder, 'content'), revealedIn(args)[name]];
    if (typeof content === 'string') await writeFile(copy, content, 'base64');
    const swapped = <T extends PlainMap>(values: T, from: string, to: string): T =>
      values[name] === from ? { ...values, [name]: to } : values;
    const { state, faults } = await resources.apply({
      ...plan,
      prior: plan.prior && { ...plan.prior, values: swapped(plan.prior.values, written, copy) },
      config: swapped(plan.config, written, copy),
      values: swapped(plan.values, written, copy),
    });
    return { faults, state: state && { ...state, values: swapped(state.values, copy, written) } };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
