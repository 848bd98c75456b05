// The provider's other ways of giving an instance its user data, its groups and its disks' tags.
import { bodiesIn, isEmpty, isKnown, isMap, type Plain, type PlainMap, UNKNOWN } from '../../../language/plain.js';
import { equal } from '../../../model/json.js';
import type { Refuse } from '../../terraform-view.js';

export function respellLaunch(given: PlainMap, refuse: Refuse): PlainMap {
  return { ...userData(given, refuse), ...groups(given, refuse), ...diskTags(given) };
}

/** The provider sends user data that is already Base64 as it is. Holdfast encodes whatever it is given. */
function userData({ user_data: text, user_data_base64: encoded }: PlainMap, refuse: Refuse): PlainMap {
  if (isEmpty(encoded)) return isBase64(text) ? { user_data: decoded('user_data', text, refuse) } : {};
  if (encoded === UNKNOWN || text === UNKNOWN) return { user_data: UNKNOWN };
  if (!isEmpty(text)) refuse('user_data_base64', 'cannot be set together with user_data');
  else if (isBase64(encoded)) return { user_data: decoded('user_data_base64', encoded, refuse) };
  else refuse('user_data_base64', 'is not Base64');
  return {};
}

/** What Go's decoder takes, which is the provider's test. */
function isBase64(value: Plain | undefined): value is string {
  if (typeof value !== 'string' || value === '' || /[^A-Za-z0-9+/=\r\n]/.test(value)) return false;
  const digits = value.replace(/[\r\n]/g, '');
  return digits.length % 4 === 0 && /^[^=]*={0,2}$/.test(digits);
}

function decoded(argument: string, encoded: string, refuse: Refuse): string | undefined {
  const bytes = Buffer.from(encoded, 'base64');
  const text = bytes.toString();
  if (Buffer.from(text).equals(bytes)) return text;
  refuse(argument, 'is Base64 of something that is not UTF-8 text, which is not supported');
  return undefined;
}

/** `security_groups` takes names or IDs. One that is unknown is taken for an ID until it is known. */
function groups({ security_groups: listed, vpc_security_group_ids: ids }: PlainMap, refuse: Refuse): PlainMap {
  if (isEmpty(listed)) return {};
  const mayBeId = (group: Plain | undefined): boolean =>
    group === UNKNOWN || (typeof group === 'string' && group.startsWith('sg-'));
  if (!(Array.isArray(listed) ? listed.every(mayBeId) : listed === UNKNOWN))
    refuse('security_groups', 'names of groups are not supported: give their IDs in vpc_security_group_ids');
  else if (isEmpty(ids)) return { vpc_security_group_ids: listed };
  else refuse('security_groups', 'cannot be set together with vpc_security_group_ids: give all the IDs there');
  return {};
}

/** Tags that every disk has are `volume_tags`. Any others are left where they are, and refused there. */
function diskTags({ root_block_device: root, ebs_block_device: further, volume_tags: shared }: PlainMap): PlainMap {
  const [roots, others] = [bodiesIn(root), bodiesIn(further)];
  const tags = isMap(roots[0]) ? roots[0].tags : undefined;
  if (hasNoTags(tags) || !hasNoTags(shared)) return {};
  if (!others.every((disk) => isMap(disk) && isKnown(tags) && isKnown(disk.tags) && equal(disk.tags, tags))) return {};
  const untagged = (disk: Plain): Plain => (isMap(disk) ? { ...disk, tags: null } : disk);
  return {
    volume_tags: tags,
    root_block_device: roots.map(untagged),
    ebs_block_device: others.length > 0 ? others.map(untagged) : undefined,
  };
}

function hasNoTags(tags: Plain | undefined): boolean {
  return isEmpty(tags) || (isMap(tags) && Object.keys(tags).length === 0);
}
