import { z } from 'zod';
import { matching, tagMap } from '../../../language/fields.js';
import { claim } from '../../schema.js';
import type { Ec2Schema } from '../kind.js';
import { TAG_ACTIONS } from '../shared/permissions.js';
import { keyPairView } from './terraform.js';

/** EC2 keeps a key's algorithm and data, and puts the pair's name where the comment was. */
export function withoutComment(publicKey: string): string {
  return publicKey.trim().split(/\s+/, 2).join(' ');
}

const schema = z.object({
  key_name: matching(/^[ -~]{1,255}$/, 'a name of at most 255 ASCII characters').describe('Unique in the region.'),
  // The message does not quote what it found, which could be a private key given by mistake.
  public_key: z
    .string({ error: ({ input }) => (input === undefined ? 'is required' : 'expected text') })
    .regex(
      /^\s*ssh-(rsa|ed25519)[ \t]+[A-Za-z0-9+/]+={0,2}([ \t].*)?\s*$/,
      'expected one OpenSSH public key, which starts with ssh-rsa or ssh-ed25519',
    )
    .overwrite(withoutComment)
    .describe('An RSA or ED25519 public key in OpenSSH format. Its comment is dropped.'),
  tags: tagMap(),
});

export type KeyPairArgs = z.output<typeof schema>;

export const keyPairSchema: Ec2Schema<KeyPairArgs> = {
  type: 'aws_key_pair',
  summary: 'A public key to log in to instances with.',
  schema,
  attributes: {
    id: 'Its name.',
    key_pair_id: 'The key pair ID.',
    arn: 'Its ARN.',
    key_type: '`rsa` or `ed25519`.',
    fingerprint: 'The fingerprint that EC2 gives it.',
  },
  terraform: keyPairView,
  permissions: ['ImportKeyPair', 'DeleteKeyPair', ...TAG_ACTIONS],
  importId: ({ args }) => String(args.key_name),
  inId: ['key_name'],
  ifUnanswered: 'find-then-resend',
  updatable: ['tags'],
  predict: (args) => ({ id: args.key_name }),
  claims: (args) => claim('key pair', args.key_name),
};
