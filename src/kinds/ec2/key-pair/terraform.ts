import { isEmpty } from '../../../language/plain.js';
import type { TerraformView } from '../../terraform-view.js';
import { allOf, beyond, textLike } from '../shared/beyond.js';

export const keyPairView: TerraformView = {
  lacks: [['no name would be made up: give a key_name', { key_name_prefix: '' }]],
  respell: allOf(
    beyond(
      'key_name',
      (name, { key_name_prefix: prefix }) => isEmpty(name) && isEmpty(prefix),
      'is required, as making one up is not supported',
    ),
    beyond(
      'public_key',
      textLike(/^\s*-+ ?BEGIN (SSH2 |RSA )?PUBLIC KEY/),
      'is supported only in OpenSSH format, which starts with ssh-rsa or ssh-ed25519',
    ),
  ),
};
