// The least that Temporal does for a stack that has a child workflow for each block.
import { executeChild, proxyActivities } from '@temporalio/workflow';

export interface Activities {
  nothing(): Promise<void>;
}

const { nothing } = proxyActivities<Activities>({ startToCloseTimeout: '1 minute' });

export async function child(): Promise<void> {
  await nothing();
}

export async function parent(count: number): Promise<void> {
  await Promise.all(Array.from({ length: count }, () => executeChild(child)));
}
