const SERVER_CODES = [
  'InternalError',
  'InternalFailure',
  'ServerInternal',
  'InsufficientAddressCapacity',
  'InsufficientCapacity',
  'InsufficientHostCapacity',
  'InsufficientInstanceCapacity',
  'InsufficientReservedInstanceCapacity',
  'InsufficientVolumeCapacity',
];

const STATUS_BY_CODE = new Map([
  ...SERVER_CODES.map((code) => [code, 500] as const),
  ['RequestLimitExceeded', 503],
  ['ServiceUnavailable', 503],
  ['Unavailable', 503],
  ['AuthFailure', 401],
  ['UnauthorizedOperation', 403],
  ['DryRunOperation', 412],
]);

/** An error that goes to the client as an EC2 error document. */
export class Ec2Error extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status: number = STATUS_BY_CODE.get(code) ?? 400,
  ) {
    super(message);
  }
}

/** The error of a batch call that took effect for some of its members. */
export class PartialFailure extends Ec2Error {}

export function invalidValue(message: string): Ec2Error {
  return new Ec2Error('InvalidParameterValue', message);
}

export function invalidCombination(message: string): Ec2Error {
  return new Ec2Error('InvalidParameterCombination', message);
}

export function notOneAttribute(): Ec2Error {
  return invalidCombination('Exactly one attribute must be specified.');
}

export function incorrectState(message: string): Ec2Error {
  return new Ec2Error('IncorrectState', message);
}

/** For what belongs to an AWS service, such as a NAT gateway's interface. */
export function notOurs(): Ec2Error {
  return new Ec2Error('AuthFailure', 'You do not have permission to access the specified resource.');
}

export function missingParameter(name: string): Ec2Error {
  return new Ec2Error('MissingParameter', `The request must contain the parameter ${name}`);
}

export function hasDependencies(noun: string, id: string): Ec2Error {
  return new Ec2Error('DependencyViolation', `The ${noun} '${id}' has dependencies and cannot be deleted.`);
}

/** For what EC2 can do and the simulator cannot: refusing is more honest than ignoring it. */
export function notModelled(feature: string): Ec2Error {
  return new Ec2Error('UnsupportedOperation', `The simulator does not model ${feature}.`);
}
