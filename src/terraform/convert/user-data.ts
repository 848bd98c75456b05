// The provider sends user data that is already Base64 as it is. Holdfast encodes whatever it is given.
import { evaluate } from '../../language/expression/evaluate.js';
import { parseTerraformTemplate } from '../../language/expression/parse.js';
import { callOf, type Expression, ExpressionError, literal, textOf } from '../../language/expression/syntax.js';
import { isMap } from '../../language/expression/value.js';
import { scopeOf } from '../../language/scope.js';
import type { Place } from './findings.js';
import { parsed } from './spellings.js';
import type { Translator } from './translator.js';

/** What Go's decoder takes, which is the provider's test, once line breaks are removed. */
const BASE64 = '^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$';
const NEVER_IN_BASE64 = /[^A-Za-z0-9+/=\r\n]/;

/** Translates user data to the text that the instance receives. */
export function convertUserData(written: Expression, place: Place, translator: Translator): Expression {
  const { project } = translator;
  if (written.is === 'conditional') {
    return {
      ...written,
      condition: translator.translate(written.condition, place),
      ifTrue: convertUserData(written.ifTrue, place, translator),
      ifFalse: convertUserData(written.ifFalse, place, translator),
    };
  }
  const encoding = encodingIn(written, translator);
  if (encoding?.name === 'filebase64') return translator.translate(callOf('file', ...encoding.args), place);
  if (encoding?.args[0]) return translator.translate(encoding.args[0], place);

  const data = translator.translate(written, place);
  if (isNeverBase64(data, translator)) return data;
  const today = translator.peek(data, project.readFile);
  const isEncoded = typeof today === 'string' && today !== '' && new RegExp(BASE64).test(today.replace(/[\r\n]/g, ''));
  if (isEncoded && !decodesExactly(today)) {
    project.findings.fault(place, 'is Base64 of something that is not UTF-8 text, which is not supported');
    return literal(null);
  }
  if (data.is === 'literal') return isEncoded ? callOf('base64decode', data) : data;
  return decodedIfBase64(data);
}

/** The call that encodes it, where it is one or a local that stands for one. */
function encodingIn(written: Expression, { project }: Translator): (Expression & { is: 'call' }) | undefined {
  const seen = new Set<string>();
  let found: Expression | undefined = written;
  while (found?.is === 'reference' && !seen.has(found.name)) {
    const { name }: { name: string } = found;
    if (!name.startsWith('local.') || project.credentials.has(name) || project.leftOut.has(name)) return undefined;
    seen.add(name);
    found = parsed(project.named.get(name)?.body.value);
  }
  if (found?.is !== 'call' || found.spreads || found.args.length !== 1) return undefined;
  return ['base64encode', 'filebase64'].includes(found.name) ? found : undefined;
}

/** Whether its fixed text, or that of its file, rules Base64 out whatever is filled in. */
function isNeverBase64(data: Expression, translator: Translator, seen = new Set<string>()): boolean {
  if (data.is === 'literal') return NEVER_IN_BASE64.test(textOf(data) ?? '');
  if (data.is === 'template') return data.parts.some((part) => isNeverBase64(part, translator, seen));
  if (data.is === 'reference') {
    const local = seen.has(data.name) ? undefined : translator.locals.get(data.name);
    return local !== undefined && isNeverBase64(local, translator, seen.add(data.name));
  }
  if (data.is !== 'call' || !['file', 'templatefile'].includes(data.name)) return false;
  const [path = literal(null), values = literal(null)] = data.args;
  const text = translator.peek(callOf('file', path), translator.project.readFile);
  if (typeof text !== 'string') return false;
  if (data.name === 'file') return NEVER_IN_BASE64.test(text);
  const given = translator.peek(values);
  try {
    const template = parseTerraformTemplate(text, isMap(given) ? Object.keys(given) : []);
    const parts = template.is === 'template' ? template.parts : [template];
    return parts.some((part) => NEVER_IN_BASE64.test(textOf(part) ?? ''));
  } catch (error) {
    if (error instanceof ExpressionError) return false;
    throw error;
  }
}

/** `base64decode` refuses bytes that are not UTF-8, and drops a byte order mark. */
function decodesExactly(encoded: string): boolean {
  try {
    const text = evaluate(callOf('base64decode', literal(encoded)), scopeOf({}, {}));
    return typeof text === 'string' && Buffer.from(text).equals(Buffer.from(encoded, 'base64'));
  } catch (error) {
    if (error instanceof ExpressionError) return false;
    throw error;
  }
}

/** Makes the provider's test in the stack, for a value that can change or is not known yet. */
function decodedIfBase64(data: Expression): Expression {
  const matches = callOf('regexall', literal(BASE64), callOf('replace', data, literal('/[\\r\\n]/'), literal('')));
  const isEncoded: Expression = { is: 'binary', operator: '>', left: callOf('length', matches), right: literal(0) };
  // The test has a fault where the data is null.
  const condition = callOf('try', isEncoded, literal(false));
  return { is: 'conditional', condition, ifTrue: callOf('base64decode', data), ifFalse: data };
}
