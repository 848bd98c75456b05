/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, as it would have by default. */
export function shutdownRequested(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off('SIGINT', stop).off('SIGTERM', stop);
      resolve();
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}

export interface Interrupts {
  first: AbortSignal;
  second: AbortSignal;
}

/** Takes over Ctrl-C for the rest of the process. */
export function catchInterrupts(): Interrupts {
  const [first, second] = [new AbortController(), new AbortController()];
  process.on('SIGINT', () => (first.signal.aborted ? second : first).abort());
  return { first: first.signal, second: second.signal };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
