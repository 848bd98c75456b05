import { STRING } from '../../values/types.js';
import { type Builtins, builtin, text } from '../builtin.js';
import { fromBase64, fromUtf8 } from './bytes.js';
import type { Spend } from './characters.js';
import { decodeText, encodeText } from './charsets.js';
import { fflate } from './libraries.js';
import { onText } from './text.js';

function urlEncode(given: string, spend: Spend): string {
  spend(given.length);
  return encodeURIComponent(given.replace(/\p{Cs}/gu, '\ufffd'))
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
}

/**
 * The bytes are not those of Terraform, though they unpack to the same text. They must not differ between workers, or
 * user data would seem to change: so the library is held at one version, and node:zlib, whose output depends on the
 * processor, is not used.
 */
function gzip(given: string, spend: Spend): string {
  spend(4000 + 8 * given.length);
  return Buffer.from(fflate().gzipSync(Buffer.from(given), { level: 6, mtime: 0 })).toString('base64');
}

export const ENCODING_FUNCTIONS: Builtins = {
  base64decode: onText((written) => fromUtf8(fromBase64(written))),
  base64encode: onText((given) => Buffer.from(given).toString('base64')),
  base64gzip: onText(gzip),
  textdecodebase64: builtin({ parameters: [text, text], returns: STRING }, ([written, encoding]) =>
    decodeText(fromBase64(written), encoding),
  ),
  textencodebase64: builtin({ parameters: [text, text], returns: STRING }, ([given, encoding]) =>
    encodeText(given, encoding).toString('base64'),
  ),
  urlencode: onText(urlEncode),
};
