import { jsonBytes } from './json.js';

/**
 * Makes one call of all the inputs that come at the same moment, or while the call before it is in flight.
 *
 * @param run Gives an output for each input, in order.
 */
export function batched<In, Out>(
  mostBytes: number,
  run: (inputs: In[]) => Promise<Out[]>,
): (input: In) => Promise<Out | undefined> {
  let open: In[] | undefined;
  let openBytes = 0;
  let outputs: Promise<Out[]> = Promise.resolve([]);
  return async (input) => {
    const bytes = jsonBytes(input);
    if (!open || openBytes + bytes > mostBytes) {
      const inputs: In[] = [];
      [open, openBytes] = [inputs, 0];
      outputs = outputs.then(() => {
        if (open === inputs) open = undefined;
        return run(inputs);
      });
    }
    openBytes += bytes;
    const at = open.push(input) - 1;
    return (await outputs)[at];
  };
}
