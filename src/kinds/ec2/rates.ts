/** One of EC2's token buckets. Each is per account, per region and per action. */
export interface Rate {
  burst: number;
  perSecond: number;
}

const rate = (burst: number, perSecond: number): Rate => ({ burst, perSecond });

const CALL_RATES: [RegExp, Rate][] = [
  [/^(Run|Start)Instances$/, rate(5, 2)],
  [/^TerminateInstances$|^(Create|Delete)(Volume|NetworkInterface)$/, rate(100, 5)],
  [/^(Create|Delete)Tags$/, rate(100, 10)],
  [/^(Create|Delete)NatGateway$/, rate(10, 1)],
  [/^(Create|Delete)SubnetCidrReservation$/, rate(5, 1)],
];

export function isRead(action: string): boolean {
  return /^(Describe|Get)/.test(action);
}

export function callRate(action: string): Rate {
  return CALL_RATES.find(([pattern]) => pattern.test(action))?.[1] ?? (isRead(action) ? rate(100, 20) : rate(50, 5));
}

/** Some actions also take a token for each instance that they name. */
export function instanceRate(action: string): Rate | undefined {
  if (/^(Run|Start)Instances$/.test(action)) return rate(1000, 2);
  return /^(Terminate|Stop)Instances$/.test(action) ? rate(1000, 20) : undefined;
}

export function leastTimeMs(tokens: number, { burst, perSecond }: Rate): number {
  return (Math.max(0, tokens - burst) / perSecond) * 1000;
}
