// Whether a block or a lookup asks for more than its native kind can do, so that its provider has to serve it.
import { definedEntries, equal, pick } from '../../model/json.js';
import { keysOf } from '../../model/keys.js';
import type { Block, Lookup } from '../graph/nodes.js';
import { Issues } from '../issues.js';
import { bodiesIn, isEmpty, isMap, type PlainMap, UNKNOWN } from '../plain.js';
import { providerFields } from '../provider/fields.js';
import { fromProvider } from '../provider/view.js';
import { compileTemplate } from '../template.js';
import { toPlain } from '../values/plain.js';
import { Unknown } from '../values/value.js';
import { countOf, memberScopes } from './members.js';
import type { Pass } from './pass.js';

/** Undefined where it can serve, as far as is known. Any fault is left for the pass to find. */
export function whyUnfit(node: Block | Lookup, pass: Pass): { argument: string; reason: string } | undefined {
  if (node.kind.hosted || !node.kind.type.startsWith('aws_')) return undefined;
  const suspects = Object.keys(node.templates).filter((name) => mayBeBeyond(node, name));
  if (suspects.length === 0 && node.provider === undefined) return undefined;
  return new Issues().attempt(() => {
    const count = countOf(node, pass.evaluation);
    const keys = count === UNKNOWN ? [] : keysOf(count);
    const elsewhere = keys.length > 0 && byProvider(node, pass);
    if (elsewhere) return { argument: 'provider', reason: elsewhere };
    const templates = definedEntries(pick(node.templates, suspects));
    const scopesFor = memberScopes(pass.evaluation, node);
    for (const key of suspects.length > 0 ? keys : []) {
      const given = templates.map(([name, source]) => [
        name,
        toPlain(
          new Issues().attempt(() => compileTemplate(source, [...node.path, name]).evaluate(scopesFor(key))) ??
            new Unknown(),
        ),
      ]);
      const [lacked] = fromProvider(node.kind, Object.fromEntries(given), pass.evaluation.world).lacking;
      if (lacked) return { argument: lacked[0], reason: `the native kind cannot serve its ${lacked[0]}` };
    }
    return undefined;
  });
}

/** Most arguments are the kind's own, whatever their value, and need not be worked out twice. */
function mayBeBeyond({ kind, origin }: Block | Lookup, name: string): boolean {
  const field = origin.dialect === 'terraform' ? providerFields(kind).get(name) : undefined;
  return field !== undefined && (field.is !== 'value' || kind.terraform?.respell !== undefined);
}

/** Native kinds act in the stack's own region and account, and give what they make the stack's tags. */
function byProvider({ provider, is }: Block | Lookup, pass: Pass): string | undefined {
  const settings = provider === undefined ? {} : toPlain(pass.evaluation.named(provider));
  if (!isMap(settings)) return undefined;
  const bodies = (name: string): PlainMap[] => bodiesIn(settings[name]).filter(isMap);
  if (!isEmpty(settings.region) && settings.region !== pass.stack.region) return 'its provider is for another region';
  if (bodies('assume_role').some((body) => !isEmpty(body.role_arn))) return 'its provider assumes a role';
  const tags = Object.assign({}, ...bodies('default_tags').map((body) => body.tags));
  const hasOwnTags = is === 'block' && settings.default_tags !== undefined && !equal(tags, pass.stackTags().values);
  return hasOwnTags ? 'its provider has other default_tags than the stack' : undefined;
}
