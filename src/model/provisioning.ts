import { typeOfAddress } from './keys.js';

/** The kind whose members each stand for the provisioners of one resource. */
export const PROVISIONER_TYPE = 'holdfast_provisioner';

/** The address of the block that has the provisioners of `TYPE.NAME`, in the same module. */
export function provisionersOf(owner: string): string {
  return `${PROVISIONER_TYPE}.${owner.replace('.', '_')}`;
}

export function isProvisioners(address: string): boolean {
  return typeOfAddress(address) === PROVISIONER_TYPE;
}
