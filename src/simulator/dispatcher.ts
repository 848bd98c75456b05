import type { Call, CallLog } from './call-log.js';
import type { Cloud } from './ec2/cloud.js';
import type { FaultInjector } from './faults/injector.js';
import { type Strike, strikesOf } from './faults/strike.js';
import { Ec2Error, PartialFailure } from './protocol/errors.js';
import { encodeReply, type Query, type Reply } from './protocol/messages.js';
import type { Link } from './protocol/server.js';
import type { XmlFields } from './protocol/xml.js';

/** Carries each call from its arrival to its answer, through whatever faults fire on it. */
export class Dispatcher {
  constructor(
    private readonly cloud: Cloud,
    private readonly faults: FaultInjector,
    private readonly log: CallLog,
  ) {}

  receive(query: Query, link: Link): void {
    const call = this.log.open(query);
    const firings = this.faults.fireOn(call);
    const strikes = firings.map(({ strike }) => strike);
    if (strikes.length > 0) call.fault = strikes.map(({ kind }) => kind).join('+');

    const handle = (): void => {
      const outcome = this.outcomeOf(call, strikes);
      if (outcome instanceof Ec2Error) call.error = outcome.code;
      deliver(encodeReply(call.action, outcome), link, strikes);
      for (const firing of firings) firing.announce();
      this.log.notify(call);
    };

    const delays = firings.filter(({ strike }) => strike.kind === 'stall' || strike.kind === 'apply-late');
    if (strikesOf(strikes, 'apply-late').length > 0) link.drop();
    afterHolds(strikesOf(strikes, 'stall', 'apply-late'), handle);
    for (const delay of delays) delay.announce();
    if (delays.length > 0) this.log.notify();
  }

  private outcomeOf(call: Call, strikes: readonly Strike[]): XmlFields | Ec2Error {
    const [refusal] = strikesOf(strikes, 'refuse');
    if (refusal) return new Ec2Error(refusal.code, refusal.message ?? 'Refused by an injected fault.', refusal.status);
    const outcome = this.apply(call, strikes);
    const [failure] = strikesOf(strikes, 'fail-after');
    return failure ? new Ec2Error(failure.code, 'An internal error has occurred.', 500) : outcome;
  }

  private apply(call: Call, strikes: readonly Strike[]): XmlFields | Ec2Error {
    try {
      const result = this.cloud.handle(call, strikes);
      call.applied = true;
      return result;
    } catch (error) {
      call.applied = error instanceof PartialFailure;
      // A code of its own, so that a bug here cannot pass for one of EC2's faults.
      return error instanceof Ec2Error ? error : new Ec2Error('SimulatorBug', String(error), 500);
    }
  }
}

function deliver(reply: Reply, link: Link, strikes: readonly Strike[]): void {
  const isLost = strikesOf(strikes, 'drop-reply').length > 0;
  afterHolds(strikesOf(strikes, 'hang'), () => (isLost ? link.drop() : link.answer(reply)));
}

/** Runs `proceed` when every one of the strikes has let go, which is at once if there are none. */
function afterHolds(strikes: readonly Strike[], proceed: () => void): void {
  let holding = strikes.length;
  if (holding === 0) proceed();
  for (const strike of strikes) {
    strike.hold(() => {
      if (--holding === 0) proceed();
    });
  }
}
