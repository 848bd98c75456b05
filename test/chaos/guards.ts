// What must not be lost until the user asks for it: data disks, and whatever is protected.
import type { ResourceStatus } from '../../src/index.js';
import { isObject, type JsonObject } from '../../src/model/json.js';
import type { Step } from './sequences.js';
import { describeThing, type Thing } from './things.js';

interface Guard {
  thing: Thing;
  invariant: string;
  isLiftedBy(step: Step): boolean;
}

const preventsDestroy = ({ lifecycle }: JsonObject): boolean => isObject(lifecycle) && !!lifecycle.prevent_destroy;
const isLocked = (args: Thing['args']): boolean => args.disable_api_termination === true;

export class Guards {
  private guards: Guard[] = [];
  /** The blocks for which the record has `prevent_destroy` beyond doubt. */
  private readonly surelyProtected = new Set<string>();
  /** The blocks for which it may have either protection. After an apply that stopped short, it may or may not. */
  private readonly perhapsProtected = new Set<string>();

  get mayProtect(): boolean {
    return this.perhapsProtected.size > 0;
  }

  /** What an operation asks for may go at any time from then on, however the operation ends. */
  noteRequest(step: Step): void {
    this.guards = this.guards.filter((guard) => !guard.isLiftedBy(step));
    for (const [address, block] of Object.entries(step.resources ?? {})) {
      if (preventsDestroy(block) || isLocked(block)) this.perhapsProtected.add(address);
      if (!preventsDestroy(block)) this.surelyProtected.delete(address);
    }
  }

  noteApplied({ resources = {} }: Step): void {
    this.surelyProtected.clear();
    this.perhapsProtected.clear();
    for (const [address, block] of Object.entries(resources)) {
      if (preventsDestroy(block)) this.surelyProtected.add(address);
      if (preventsDestroy(block) || isLocked(block)) this.perhapsProtected.add(address);
    }
  }

  /** No call is on its way, so whatever is ready now has to stay until a later step asks otherwise. */
  noteRest(ours: Thing[], record: ResourceStatus[]): void {
    const members = record.filter(({ state }) => state === 'ready');
    const blockOf = (id: string) => members.find((member) => member.id === id)?.address.replace(/\[.*/, '');
    const ready = ours.filter(({ id }) => blockOf(id));

    const disks = ready.filter(({ type }) => type === 'aws_ebs_volume').map(dataDisk);
    const protections = ready.flatMap((thing) => [
      ...(this.surelyProtected.has(thing.address ?? '') ? [protection(thing, preventsDestroy)] : []),
      ...(isLocked(thing.args) ? [protection(thing, isLocked)] : []),
    ]);
    const disksOfProtected = ready.flatMap(({ id, args }): Guard[] => {
      const server = protections.find(({ thing }) => thing.id === args.instance_id);
      const disk = disks.find(({ thing }) => thing.id === args.volume_id);
      const attachment = blockOf(id) ?? '';
      if (!server || !disk) return [];
      const isLiftedBy = (step: Step): boolean =>
        step.resources !== undefined &&
        (!step.resources[attachment] || server.isLiftedBy(step) || disk.isLiftedBy(step));
      return [{ thing: disk.thing, invariant: "protected server's disk lost", isLiftedBy }];
    });
    this.guards = [...disks, ...protections, ...disksOfProtected];
  }

  losses(things: Thing[]): string[] {
    return this.guards
      .filter(({ thing }) => !things.some(({ id }) => id === thing.id))
      .map(({ thing, invariant }) => `${invariant}: ${describeThing(thing)}`);
  }

  /** What a destroy should have removed: all but the protected, their disks, and what those cannot exist without. */
  unprotected(ours: Thing[], record: ResourceStatus[]): Thing[] {
    const roots = ours.filter(({ address = '', args }) => this.perhapsProtected.has(address) || isLocked(args));
    const kept = new Set<unknown>(roots.map(({ id }) => id));
    for (const { id } of [...ours, ...record]) {
      // An attachment's ID is made of those of the disk and the server.
      const [disk, server] = id.split(':');
      if (server && kept.has(server)) kept.add(id).add(disk);
    }
    for (const id of kept)
      for (const named of Object.values(ours.find((it) => it.id === id)?.args ?? {}).flat()) kept.add(named);
    const isPublic = roots.some(({ publicIp }) => publicIp);
    return ours.filter(
      ({ id, type, args }) => !kept.has(id) && !(isPublic && type === 'aws_internet_gateway' && kept.has(args.vpc_id)),
    );
  }
}

/** The catalogue's only edit that replaces a disk is to its encryption. */
function dataDisk(thing: Thing): Guard {
  const isLiftedBy = ({ resources }: Step): boolean =>
    resources?.[thing.address ?? '']?.encrypted !== thing.args.encrypted;
  return { thing, invariant: 'data disk lost', isLiftedBy };
}

/** Taking the block out of the stack does not lift it. */
function protection(thing: Thing, holds: (block: JsonObject) => boolean): Guard {
  const isLiftedBy = ({ resources }: Step): boolean => {
    const block = resources?.[thing.address ?? ''];
    return block !== undefined && !holds(block);
  };
  return { thing, invariant: 'protected and lost', isLiftedBy };
}
