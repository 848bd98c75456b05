import type { Builtins } from '../builtin.js';
import { fromBase64, fromUtf8 } from './bytes.js';
import { onText } from './text.js';

function urlEncode(given: string): string {
  return encodeURIComponent(given.replace(/\p{Cs}/gu, '\ufffd'))
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
}

export const ENCODING_FUNCTIONS: Builtins = {
  base64decode: onText((written) => fromUtf8(fromBase64(written))),
  base64encode: onText((given) => Buffer.from(given).toString('base64')),
  urlencode: onText(urlEncode),
};
