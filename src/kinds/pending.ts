// Evaluating and planning are synchronous, and now and then need a provider's answer. They ask for it, give up, and are
// run again once it is there.

/** Thrown in place of an answer that has been asked for. */
export class Pending extends Error {
  override name = 'Pending';

  constructor(readonly answer: Promise<unknown>) {
    super('An answer is pending');
  }
}

/** Runs `work` until it needs no answer that is not there. */
export async function answered<T>(work: () => T | Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Pending)) throw error;
      await error.answer;
    }
  }
}

/** Goes on past an item that has to wait, so that all their questions are asked in one run. */
export function mapAsking<T, U>(items: Iterable<T>, work: (item: T) => U): U[] {
  const [results, answers]: [U[], Promise<unknown>[]] = [[], []];
  for (const item of items) {
    try {
      results.push(work(item));
    } catch (error) {
      if (!(error instanceof Pending)) throw error;
      answers.push(error.answer);
    }
  }
  if (answers.length > 0) throw new Pending(Promise.all(answers));
  return results;
}

/** Asks each question once. A failure is kept, and thrown where its answer is needed. */
export class Answers<T> {
  private readonly known = new Map<string, () => T>();

  /** @throws Pending */
  to(question: string, ask: () => Promise<T>): T {
    if (!this.known.has(question)) {
      const thrower = (error: unknown) => (): never => {
        throw error;
      };
      const answer = ask().then(
        (value) => this.known.set(question, () => value),
        (error: unknown) => this.known.set(question, thrower(error)),
      );
      this.known.set(question, thrower(new Pending(answer)));
    }
    return (this.known.get(question) ?? unreachable)();
  }
}

function unreachable(): never {
  throw new Error('A question was not asked');
}
