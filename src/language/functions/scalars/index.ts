import type { Builtins } from '../builtin.js';
import { CSV_FUNCTIONS } from './csv.js';
import { ENCODING_FUNCTIONS } from './encodings.js';
import { FILE_FUNCTIONS } from './files.js';
import { FORMAT_FUNCTIONS } from './format.js';
import { HASH_FUNCTIONS } from './hashes.js';
import { JSON_FUNCTIONS } from './json.js';
import { NETWORK_FUNCTIONS } from './network.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { PATTERN_FUNCTIONS } from './patterns.js';
import { RSA_FUNCTIONS } from './rsa.js';
import { TEMPLATE_FUNCTIONS } from './templates.js';
import { TEXT_FUNCTIONS } from './text.js';
import { TIME_FUNCTIONS } from './time.js';
import { YAML_DECODING_FUNCTIONS } from './yaml-decode.js';
import { YAML_ENCODING_FUNCTIONS } from './yaml-encode.js';

export const SCALAR_FUNCTIONS: Builtins = {
  ...CSV_FUNCTIONS,
  ...ENCODING_FUNCTIONS,
  ...FILE_FUNCTIONS,
  ...FORMAT_FUNCTIONS,
  ...HASH_FUNCTIONS,
  ...JSON_FUNCTIONS,
  ...NETWORK_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...PATTERN_FUNCTIONS,
  ...RSA_FUNCTIONS,
  ...TEMPLATE_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...TIME_FUNCTIONS,
  ...YAML_DECODING_FUNCTIONS,
  ...YAML_ENCODING_FUNCTIONS,
};
