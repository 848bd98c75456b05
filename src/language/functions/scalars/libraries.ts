// Libraries that few stacks need. Each is loaded at its first use, so that it does not slow the start of every command.
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const bcryptjs = (): typeof import('bcryptjs') => load('bcryptjs');
export const fflate = (): typeof import('fflate') => load('fflate');
export const iconv = (): typeof import('iconv-lite') => load('iconv-lite');
export const re2js = (): typeof import('re2js') => load('re2js');
