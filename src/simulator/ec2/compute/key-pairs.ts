import { createHash, createPublicKey } from 'node:crypto';
import { Ec2Error } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe, getByName } from '../core/describe.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import { renderTags } from '../core/tags.js';
import type { KeyPair } from './model.js';

export function keyPairNamed(region: Region, name: string): KeyPair {
  return getByName(region.keyPairs, name, (key) => key.name);
}

/** Reads an OpenSSH public key. Its comment is dropped, as EC2 drops it. */
function parsePublicKey(material: string): Pick<KeyPair, 'type' | 'fingerprint' | 'publicKey'> {
  const [algorithm, encoded = ''] = material.trim().split(/\s+/);
  const blob = Buffer.from(encoded, 'base64');
  const [label, first, second] = sshFields(blob);
  const publicKey = `${algorithm} ${encoded}`;
  if (label?.toString() === algorithm && first) {
    if (algorithm === 'ssh-ed25519') {
      return { type: 'ed25519', publicKey, fingerprint: createHash('sha256').update(blob).digest('base64') };
    }
    if (algorithm === 'ssh-rsa' && second)
      return { type: 'rsa', publicKey, fingerprint: rsaFingerprint(first, second) };
  }
  throw new Ec2Error('InvalidKey.Format', 'Key is not in valid OpenSSH public key format');
}

/** An SSH key is a run of fields, each after its length in four bytes. */
function sshFields(blob: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let start = 4; start <= blob.length; ) {
    const end = start + blob.readUInt32BE(start - 4);
    fields.push(blob.subarray(start, end));
    start = end + 4;
  }
  return fields;
}

/** The MD5 of the key in DER form, which is not what `ssh-keygen -l` prints. */
function rsaFingerprint(exponent: Buffer, modulus: Buffer): string {
  const key = { kty: 'RSA', e: exponent.toString('base64url'), n: modulus.toString('base64url') };
  const der = createPublicKey({ key, format: 'jwk' }).export({ type: 'spki', format: 'der' });
  return createHash('md5')
    .update(der)
    .digest('hex')
    .replace(/..(?!$)/g, '$&:');
}

function render(key: KeyPair, region: Region): XmlFields {
  return {
    keyPairId: key.id,
    keyName: key.name,
    keyType: key.type,
    keyFingerprint: key.fingerprint,
    createTime: key.createdAt,
    tagSet: renderTags(region.visibility, key.tags),
  };
}

export const keyPairActions: Handlers = {
  ImportKeyPair(region, params) {
    const name = params.required('KeyName');
    if (!/^\p{ASCII}{1,255}$/u.test(name)) throw params.invalid('KeyName');
    const parsed = parsePublicKey(Buffer.from(params.required('PublicKeyMaterial'), 'base64').toString());
    if (region.keyPairs.all().some((other) => other.name === name)) {
      throw new Ec2Error('InvalidKeyPair.Duplicate', `The keypair '${name}' already exists.`);
    }
    const key = region.keyPairs.add({
      ...region.keyPairs.identityFrom(params),
      ...parsed,
      name,
      createdAt: new Date(),
    });
    return render(key, region);
  },

  DescribeKeyPairs: describe({
    table: (region) => region.keyPairs,
    idParam: 'KeyPairId',
    byName: { param: 'KeyName', nameOf: (key) => key.name },
    resultSet: 'keySet',
    render: (key, region, params) => ({
      ...render(key, region),
      publicKey: params.boolean('IncludePublicKey') ? `${key.publicKey} ${key.name}\n` : undefined,
    }),
    filters: { 'key-pair-id': (key) => key.id, 'key-name': (key) => key.name, fingerprint: (key) => key.fingerprint },
  }),

  DeleteKeyPair(region, params) {
    const id = params.text('KeyPairId');
    const key = id ? region.keyPairs.get(id) : keyPairNamed(region, params.required('KeyName'));
    region.keyPairs.delete(key);
    return { ...DONE, keyPairId: key.id };
  },
};
