import { bodiesIn, isMap } from '../../../language/plain.js';
import type { TerraformView } from '../../terraform-view.js';
import { isOtherProtocol, OTHER_PROTOCOL } from '../shared/acl-protocols.js';
import { allOf, beyond } from '../shared/beyond.js';
import { DIRECTIONS } from '../shared/traffic-fields.js';

export const networkAclView: TerraformView = {
  respell: allOf(
    ...DIRECTIONS.map((direction) =>
      beyond(
        direction,
        (rules) => bodiesIn(rules).some((rule) => isMap(rule) && isOtherProtocol(rule.protocol)),
        `its protocol ${OTHER_PROTOCOL}`,
      ),
    ),
  ),
  sets: ['subnet_ids', ...DIRECTIONS],
  zeroed: [...DIRECTIONS],
};
