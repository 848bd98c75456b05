import { ApplicationFailure, isGrpcServiceError } from '@temporalio/client';
import { DEFAULT_TASK_QUEUE, Refusal } from '../model/protocol.js';

/** Temporal, or a worker, did not answer. The message says how to start one. */
export class UnreachableError extends Error {
  override name = 'UnreachableError';

  constructor(
    readonly missing: 'temporal' | 'worker',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static temporal(address: string, cause: unknown): UnreachableError {
    const message = `Cannot reach Temporal at ${address}. Start one with "holdfast dev", or set TEMPORAL_ADDRESS.`;
    return new UnreachableError('temporal', message, { cause });
  }

  static worker(taskQueue: string, cause?: unknown): UnreachableError {
    const command = `holdfast worker${taskQueue === DEFAULT_TASK_QUEUE ? '' : ` --task-queue ${taskQueue}`}`;
    return new UnreachableError(
      'worker',
      `No worker answers on the task queue "${taskQueue}". Start one with "${command}".`,
      { cause },
    );
  }
}

export type RefusalType = (typeof Refusal)[keyof typeof Refusal];

/** The request was turned down, and nothing was started. */
export class RefusedError extends Error {
  override name = 'RefusedError';

  constructor(
    readonly type: RefusalType,
    message: string,
  ) {
    super(message);
  }

  static noStack(name: string): RefusedError {
    return new RefusedError(Refusal.noStack, `there is no stack named ${name}`);
  }
}

export function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause !== undefined ? [error, ...causesOf(error.cause)] : [error];
}

export function refusalIn(error: unknown): RefusedError | undefined {
  const failure = causesOf(error).find((cause) => cause instanceof ApplicationFailure);
  const type = Object.values(Refusal).find((candidate) => candidate === failure?.type);
  return failure && type && new RefusedError(type, failure.message);
}

export const GrpcStatus = {
  cancelled: 1,
  deadlineExceeded: 4,
  notFound: 5,
  failedPrecondition: 9,
  unavailable: 14,
} as const;

export function grpcStatusOf(error: unknown): number | undefined {
  return causesOf(error).find(isGrpcServiceError)?.code;
}
