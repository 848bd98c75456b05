// The updates and deletions that may reach EC2 after Holdfast has given up on them.
import type { Call } from '../../src/simulator/index.js';

/** Holdfast puts back what a late update changed, but not what these did. */
const LASTING = /^(Delete|Terminate|Release|Revoke|Detach|Disassociate|Cancel|ModifyVolume)/;

/** These can hit a member that the same operation has since made or changed, in a stack that has such a block. */
const BY_PLACE: Record<string, RegExp> = {
  DeleteRoute: /^aws_route\./,
  DeleteNetworkAclEntry: /^aws_network_acl_rule\./,
  RevokeSecurityGroupIngress: /security_group\w*_rule\./,
  RevokeSecurityGroupEgress: /security_group\w*_rule\./,
  DeleteKeyPair: /^aws_key_pair\./,
  DeletePlacementGroup: /^aws_placement_group\./,
  DeleteTags: /^aws_ec2_tag\./,
  DetachVolume: /^aws_volume_attachment\./,
  ModifyVolume: /^aws_ebs_volume\./,
};

export class LateCalls {
  /** Those of earlier operations that had not landed when the latest began. */
  private inherited: Call[] = [];
  private start: number;

  constructor(
    private readonly calls: readonly Call[],
    private readonly changes: string[],
    private readonly addresses: string[],
    private readonly mayHaveFrozen: (at: number) => boolean,
  ) {
    this.start = calls.length;
  }

  beginOperation(): void {
    const held = this.recent.filter(({ fault }) => /apply-late|stall/.test(fault ?? ''));
    this.inherited = [...this.inherited, ...held].filter(({ applied }) => !applied);
    this.start = this.calls.length;
  }

  /** Whether any has changed EC2 since the latest operation began. */
  get hasLanded(): boolean {
    return this.own.length + this.strangers.length > 0;
  }

  /** Whether any may have taken a member that the latest operation meant to keep, or reshaped a disk. */
  get hasTaken(): boolean {
    return (
      this.strangers.some(({ action }) => LASTING.test(action)) ||
      this.own.some(({ action }) => this.addresses.some((address) => BY_PLACE[action]?.test(address)))
    );
  }

  private get recent(): Call[] {
    return this.calls.slice(this.start).filter(({ action }) => this.changes.includes(action));
  }

  /** Those that the latest operation sent, and that have landed. */
  private get own(): Call[] {
    return this.recent.filter(({ fault, applied }) => applied && fault?.includes('apply-late'));
  }

  /** Those that another may have sent, and that have landed. */
  private get strangers(): Call[] {
    const thawed = this.recent.filter(({ at }) => this.mayHaveFrozen(at));
    return [...this.inherited, ...thawed].filter(({ applied }) => applied);
  }
}
