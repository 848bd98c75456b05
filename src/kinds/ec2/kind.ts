// What EC2's kinds have besides what every kind does.
import type { Filter, ResourceType } from '@aws-sdk/client-ec2';
import type { Args } from '../../model/record.js';
import type { Action, Kind, Step } from '../kind.js';
import type { KindSchema, Observation } from '../schema.js';
import type { Ec2 } from './client/ec2.js';

export interface Ec2Schema<A extends Args = Args> extends KindSchema<A> {
  /** The IAM actions that it can take to make, change, undo and delete one. That of the create comes first. */
  permissions: string[];
}

export interface Ec2Kind<A extends Args = Args> extends Kind<A, Ec2>, Pick<Ec2Schema, 'permissions'> {
  /** EC2's name for it in tags. Unset for what takes none, as is `search`. */
  resourceType?: ResourceType;
  search?(ec2: Ec2, filters: Filter[]): Promise<Observation<A>[]>;
}

export type Ec2Action<A extends Args> = Action<A, Ec2>;
export type Ec2Step<A extends Args> = Step<A, Ec2>;
