import type { Resource } from '../core/table.js';
import type { Tags } from '../core/tags.js';
import type { NetworkInterface, SecurityGroup, Subnet } from '../network/model.js';
import type { VolumeAttachment, VolumeShape } from '../storage/model.js';

export type Architecture = 'x86_64' | 'arm64';

export interface Image extends Resource {
  readonly name: string;
  readonly architecture: Architecture;
  readonly createdAt: string;
  readonly owner: { readonly id: string; readonly alias?: string };
}

export interface KeyPair extends Resource {
  readonly name: string;
  readonly type: 'rsa' | 'ed25519';
  readonly fingerprint: string;
  readonly publicKey: string;
  readonly createdAt: Date;
}

export interface PlacementGroup extends Resource {
  state: 'pending' | 'available';
  readonly name: string;
  readonly strategy: 'cluster' | 'spread' | 'partition';
  readonly partitionCount: number | undefined;
  readonly spreadLevel: string | undefined;
}

export interface MetadataOptions {
  readonly httpTokens: string;
  readonly httpEndpoint: string;
  readonly httpPutResponseHopLimit: number;
  readonly httpProtocolIpv6: string;
  readonly instanceMetadataTags: string;
}

/** What is chosen at launch and can be changed afterwards. */
export interface InstanceSettings {
  instanceType: string;
  /** In base64. */
  userData: string | undefined;
  monitoring: boolean;
  ebsOptimized: boolean;
  disableApiTermination: boolean;
  disableApiStop: boolean;
  shutdownBehavior: string;
  metadataOptions: MetadataOptions;
}

export interface DiskSpec {
  readonly device: string;
  readonly shape: VolumeShape;
  readonly encrypted: boolean;
  readonly kmsKeyId: string | undefined;
  readonly snapshotId: string | undefined;
  readonly deleteOnTermination: boolean;
}

export interface NetworkSpec {
  /** The subnets that the launch may use: the one it names, or the default ones. */
  readonly subnets: readonly [Subnet, ...Subnet[]];
  readonly groups: readonly SecurityGroup[];
  readonly privateIp: string | undefined;
  /** Absent when the subnet decides. */
  readonly publicIp: boolean | undefined;
  readonly deleteOnTermination: boolean;
  readonly existingInterface: NetworkInterface | undefined;
}

/** A checked request for instances, from RunInstances or from a spot request. */
export interface LaunchSpec {
  readonly image: Image;
  readonly settings: Readonly<InstanceSettings>;
  readonly disks: readonly DiskSpec[];
  readonly network: NetworkSpec;
  readonly keyName: string | undefined;
  readonly profileArn: string | undefined;
  readonly placementGroup: PlacementGroup | undefined;
  readonly tenancy: string;
  readonly cpuCredits: string | undefined;
  readonly capacityReservation: { readonly preference: string | undefined; readonly id: string | undefined };
  /** By resource type. */
  readonly tags: ReadonlyMap<string, Tags>;
}

export type InstanceState = 'pending' | 'running' | 'stopping' | 'stopped' | 'shutting-down' | 'terminated';

export interface StateReason {
  readonly code: string;
  readonly message: string;
}

export interface ProfileAssociation {
  readonly id: string;
  readonly arn: string;
}

export interface Instance extends Resource {
  readonly spec: LaunchSpec;
  readonly settings: InstanceSettings;
  readonly subnet: Subnet;
  readonly reservationId: string;
  readonly launchIndex: number;
  readonly clientToken: string | undefined;
  readonly wantsPublicIp: boolean;
  /** By device name. */
  readonly disks: Map<string, VolumeAttachment>;
  readonly spotRequest: SpotRequest | undefined;
  state: InstanceState;
  stateReason?: StateReason;
  launchedAt: Date;
  /** Whether it counts against a capacity pool. */
  holdsCapacity: boolean;
  /** Absent once it is terminated. */
  networkInterface?: NetworkInterface;
  /** Those that were attached after the launch. */
  furtherInterfaces: NetworkInterface[];
  profile?: ProfileAssociation;
  /** The last change of type. A lagging read still shows `from`. */
  typeChange?: { readonly from: string; readonly at: number };
  /** Called when it has finished booting, stopping or terminating. */
  onSettled?: () => void;
}

export interface SpotTerms {
  readonly type: 'one-time' | 'persistent';
  /** Absent when the caller will pay whatever it costs. */
  readonly maxPrice: number | undefined;
  readonly interruptionBehavior: string;
  readonly validFrom: Date | undefined;
  readonly validUntil: Date | undefined;
}

export interface SpotRequest extends Resource {
  spec: LaunchSpec;
  readonly terms: SpotTerms;
  /** No read shows it. */
  readonly clientToken: string | undefined;
  readonly createdAt: Date;
  state: 'open' | 'active' | 'disabled' | 'closed' | 'cancelled';
  status: string;
  updatedAt: Date;
  instance?: Instance;
}
