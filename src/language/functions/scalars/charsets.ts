// The character sets of `textencodebase64` and `textdecodebase64`, by their IANA names and aliases.
import { fail, UnsupportedError } from '../../faults.js';
import { describe } from '../../values/value.js';
import { iconv } from './libraries.js';

/** Each row starts with a name that the library knows. */
const NAMES = [
  'utf-8 csutf8',
  'utf-16 csutf16',
  'utf-16be csutf16be',
  'utf-16le csutf16le',
  'us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii',
  'iso-8859-1 iso_8859-1 iso_8859-1:1987 iso-ir-100 latin1 l1 ibm819 cp819 csisolatin1',
  'iso-8859-2 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2',
  'iso-8859-3 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3',
  'iso-8859-4 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4',
  'iso-8859-5 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic',
  'iso-8859-6 iso_8859-6 iso_8859-6:1987 iso-ir-127 ecma-114 asmo-708 arabic csisolatinarabic iso-8859-6-e iso-8859-6-i',
  'iso-8859-7 iso_8859-7 iso_8859-7:1987 iso-ir-126 elot_928 ecma-118 greek greek8 csisolatingreek',
  'iso-8859-8 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew iso-8859-8-e iso-8859-8-i',
  'iso-8859-9 iso_8859-9 iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5',
  'iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6',
  'iso-8859-13 csiso885913',
  'iso-8859-14 iso_8859-14 iso_8859-14:1998 iso-ir-199 latin8 l8 iso-celtic csiso885914',
  'iso-8859-15 iso_8859-15 latin-9 csiso885915',
  'iso-8859-16 iso_8859-16 iso_8859-16:2001 iso-ir-226 latin10 l10 csiso885916',
  ...[874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page} cswindows${page}`),
  ...[437, 850, 852, 855, 860, 862, 863, 865, 866].map((page) => `ibm${page} cp${page} ${page}`),
  'koi8-r cskoi8r',
  'koi8-u cskoi8u',
  'macintosh mac csmacintosh',
  'shift_jis ms_kanji csshiftjis',
  'euc-jp cseucpkdfmtjapanese extended_unix_code_packed_format_for_japanese',
  'euc-kr cseuckr',
  'gbk cp936 ms936 windows-936 csgbk',
  'gb18030 csgb18030',
  'big5 csbig5',
].map((row) => row.split(' '));

/** Terraform has these, and the library does not. */
const LACKING = /^(cs)?(iso-?2022-?jp|hz-gb-2312|(ibm|cp|ccsid)-?(0*37|0*858|1047|0?1140)|ebcdic-.*)$/;

function charsetNamed(written: string): string {
  const name = written.trim().toLowerCase();
  if (LACKING.test(name)) throw new UnsupportedError(`Holdfast does not have the encoding ${name}`);
  return NAMES.find((row) => row.includes(name))?.[0] ?? fail(`${describe(written)} is not the name of an encoding`);
}

/** Terraform has no control characters from 0x80 to 0x9F in these. */
function hasUndefinedControls(given: string, charset: string): boolean {
  return /^iso-8859-(?!1$|9$)/.test(charset) && /[\x80-\x9f]/.test(given);
}

/** Pairs of characters, of which the library has one where Terraform has the other. */
const REVISIONS: Readonly<Record<string, string>> = { 'koi8-u': '╝ў╬Ў', macintosh: '¤€' };

function swapped(given: string, charset: string): string {
  const pairs = REVISIONS[charset];
  return pairs ? given.replace(new RegExp(`[${pairs}]`, 'g'), (one) => pairs.charAt(pairs.indexOf(one) ^ 1)) : given;
}

export function encodeText(given: string, encoding: string): Buffer {
  const charset = charsetNamed(encoding);
  if (charset === 'utf-16') return iconv().encode(`\ufeff${given}`, 'utf-16be');
  const bytes = iconv().encode(swapped(given, charset), charset);
  // The library writes a question mark for what it cannot encode.
  const isKept = iconv().decode(bytes, charset, { stripBOM: false }) === swapped(given, charset);
  return isKept && !hasUndefinedControls(given, charset)
    ? bytes
    : fail(`the text has characters that ${charset} lacks`);
}

export function decodeText(bytes: Buffer, encoding: string): string {
  const charset = charsetNamed(encoding);
  const isWide = charset.startsWith('utf-16');
  const order = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-16be';
  const decoded = iconv().decode(bytes, charset === 'utf-16' ? order : charset, { stripBOM: charset === 'utf-16' });
  const isBroken = /[\ufffd\p{Cs}]/u.test(decoded) || (isWide && bytes.length % 2 === 1);
  return isBroken || hasUndefinedControls(decoded, charset)
    ? fail(`the bytes are not ${charset} text`)
    : swapped(decoded, charset);
}
