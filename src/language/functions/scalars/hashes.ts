import { createHash } from 'node:crypto';
import { own } from '../../../model/json.js';
import { fail } from '../../faults.js';
import { STRING } from '../../values/types.js';
import { describe, Unknown, type Value } from '../../values/value.js';
import { type Builtin, type Builtins, builtin, integer, type Surroundings, text } from '../builtin.js';
import { bcryptjs } from './libraries.js';
import { remembering } from './remembering.js';
import { onText } from './text.js';

function digest(algorithm: string, form: 'hex' | 'base64'): Builtin {
  return onText((given, spend) => {
    spend(50);
    return createHash(algorithm).update(given).digest(form);
  });
}

function uuidText(bytes: Uint8Array): string {
  return Buffer.from(bytes)
    .toString('hex', 0, 16)
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

const NAMESPACES: Record<string, string> = {
  dns: '6ba7b810-9dad-11d1-80b4-00c04fd430c8',
  url: '6ba7b811-9dad-11d1-80b4-00c04fd430c8',
  oid: '6ba7b812-9dad-11d1-80b4-00c04fd430c8',
  x500: '6ba7b814-9dad-11d1-80b4-00c04fd430c8',
};

function namedUuid(namespace: string, name: string): string {
  // Terraform drops the braces of {…} without a look at them.
  const written =
    own(NAMESPACES, namespace) ??
    (namespace.length === 38 ? namespace.slice(1, -1) : namespace.replace(/^urn:uuid:(?=.{36}$)/i, ''));
  if (!/^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32})$/i.test(written))
    fail(`${describe(namespace)} is not dns, url, oid, x500 or a UUID`);
  const bytes = createHash('sha1').update(written.replaceAll('-', ''), 'hex').update(name).digest();
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return uuidText(bytes);
}

const SALT_LENGTH = 29;
const STEPS_A_ROUND = 2000;

/** Takes the salt and the password in one text. */
const saltedHash = remembering(1000, (both) =>
  bcryptjs().hashSync(both.slice(SALT_LENGTH), both.slice(0, SALT_LENGTH)),
);

function bcrypt(password: string, [wanted = 0, extra]: number[], { random, spend }: Surroundings): Value {
  if (extra !== undefined) fail('it takes a text, and perhaps a cost');
  if (wanted > 31) fail('the cost can be at most 31');
  if (Buffer.byteLength(password) > 72) fail('the text can have at most 72 bytes');
  const cost = wanted < 4 ? 10 : wanted;
  // Also where the hash is remembered, so that what is refused does not depend on what ran before.
  spend(STEPS_A_ROUND * 2 ** cost);
  const salt = random(16);
  if (!salt) return new Unknown(STRING, true);
  return saltedHash(`$2a$${String(cost).padStart(2, '0')}$${bcryptjs().encodeBase64(salt, 16)}${password}`);
}

export const HASH_FUNCTIONS: Builtins = {
  base64sha256: digest('sha256', 'base64'),
  base64sha512: digest('sha512', 'base64'),
  bcrypt: builtin(
    { parameters: [text], rest: integer, returns: STRING, isImpure: true },
    ([password], costs, surroundings) => bcrypt(password, costs, surroundings),
  ),
  md5: digest('md5', 'hex'),
  sha1: digest('sha1', 'hex'),
  sha256: digest('sha256', 'hex'),
  sha512: digest('sha512', 'hex'),
  // As in Terraform, all 128 bits are random: none is set to tell a version.
  uuid: builtin({ parameters: [], returns: STRING, isImpure: true }, (_none, _rest, { random }) => {
    const bytes = random(16);
    return bytes ? uuidText(bytes) : new Unknown(STRING, true);
  }),
  uuidv5: builtin({ parameters: [text, text], returns: STRING }, ([namespace, name]) => namedUuid(namespace, name)),
};
