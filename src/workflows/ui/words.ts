const WAITS: [RegExp, string][] = [
  [/Capacity/, 'no capacity'],
  [/^(RequestLimitExceeded|RequestResourceCountExceeded|Throttling)/, 'throttled'],
  [/^Paced$/, "keeping to EC2's rate"],
  [/^DependencyViolation$/, 'still in use'],
  [/^NotVisible$/, 'not shown by EC2'],
];

/** The commonest codes that something waits on, in plain words. Any other stays as it is. */
export function waitInWords(code: string): string {
  return WAITS.find(([pattern]) => pattern.test(code))?.[1] ?? code;
}
