import { Holdfast } from '../client/holdfast.js';
import type { ClientOptions } from './options.js';

export async function withClient<T>(
  { taskQueue }: ClientOptions,
  work: (holdfast: Holdfast) => Promise<T>,
): Promise<T> {
  const holdfast = await Holdfast.connect({ taskQueue });
  try {
    return await work(holdfast);
  } finally {
    await holdfast.close();
  }
}
