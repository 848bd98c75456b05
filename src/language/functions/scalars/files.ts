// The functions that ask about files. The client answers from its disk, and a worker from the answers that it kept.
import { chunk } from 'es-toolkit';
import { own } from '../../../model/json.js';
import { ExpressionError, fail, UnsupportedError } from '../../faults.js';
import { setOf } from '../../values/sets.js';
import { ANY, BOOL, mapType, STRING, setType, type Type } from '../../values/types.js';
import { mapOf, Null, Unknown, type Value } from '../../values/value.js';
import { type Builtin, type Builtins, builtin, type Disk, type Parameter } from '../builtin.js';
import { renderTemplate, templateValues } from './templates.js';
import { textOrUnknown } from './text.js';

/** Asked, of no path, by a function whose path is not known yet. A caller that cannot allow that throws. */
export const UNKNOWN_PATH = 'unknown';

/** Starts the question that `fileset` asks of a folder. Its pattern follows, and each name in the answer ends in NUL. */
export const MATCHES = 'matches ';

/** Asked of a file or a folder. The answer has each path in it and its Base64, and each of those ends in NUL. */
export const CONTENTS = 'contents';

/** Where a submission keeps an answer. No path has a NUL in it, so no file's text can be taken for another answer. */
export function answerKey(path: string, about?: string): string {
  return about === undefined ? path : `${path}\0${about}`;
}

/** Where it keeps the reason that there is no answer. */
export function faultKey(path: string, about?: string): string {
  return answerKey(path, `fault ${about ?? 'text'}`);
}

export const NO_SUCH_FILE = 'no such file';

export function faultMessage(path: string, reason: string): string {
  return `file("${path}"): ${reason}`;
}

/** Gives the answers and the faults that the client got. */
export function submittedDisk(files: Record<string, string>): Disk {
  return (path, about) => {
    if (about === UNKNOWN_PATH) return '';
    const answer = own(files, answerKey(path, about));
    if (answer !== undefined) return answer;
    // A missing text has no entry, as in the submissions of earlier releases.
    const reason = own(files, faultKey(path, about)) ?? (about === undefined ? NO_SUCH_FILE : undefined);
    if (reason !== undefined) fail(faultMessage(path, reason));
    throw new UnsupportedError(faultMessage(path, 'was not submitted with the stack'));
  };
}

function ask(name: string, disk: Disk, path: string, about?: string): string {
  try {
    return path.includes('\0') ? fail(faultMessage(path, NO_SUCH_FILE)) : disk(path, about);
  } catch (error) {
    if (error instanceof ExpressionError) error.message = error.message.replace(/^file\(/, `${name}(`);
    throw error;
  }
}

function unknownResult(type: Type, disk: Disk): Unknown {
  disk('', UNKNOWN_PATH);
  return new Unknown(type, type !== ANY);
}

function onPath(returns: Type, answer: (path: string, disk: Disk) => Value): Builtin {
  return builtin({ parameters: [textOrUnknown], returns, readsDisk: true }, ([path], _, { disk }) =>
    typeof path === 'string' ? answer(path, disk) : unknownResult(returns, disk),
  );
}

function digest(name: string, algorithm: string, form: BufferEncoding): Builtin {
  return onPath(STRING, (path, disk) => Buffer.from(ask(name, disk, path, algorithm), 'hex').toString(form));
}

const pathOrNull: Parameter<string | Unknown | Null> = {
  ...textOrUnknown,
  allowsNull: true,
  read: (argument) => (argument instanceof Null ? argument : textOrUnknown.read(argument)),
};

export const FILE_FUNCTIONS: Builtins = {
  abspath: onPath(STRING, (path, disk) => ask('abspath', disk, path, 'absolute')),
  file: onPath(STRING, (path, disk) => ask('file', disk, path)),
  filebase64: onPath(STRING, (path, disk) => ask('filebase64', disk, path, 'base64')),
  filebase64sha256: digest('filebase64sha256', 'sha256', 'base64'),
  filebase64sha512: digest('filebase64sha512', 'sha512', 'base64'),
  fileexists: onPath(BOOL, (path, disk) => ask('fileexists', disk, path, 'exists') === 'true'),
  filemd5: digest('filemd5', 'md5', 'hex'),
  fileset: builtin(
    { parameters: [textOrUnknown, textOrUnknown], returns: setType(STRING), readsDisk: true },
    ([path, pattern], _, { disk }) =>
      typeof path === 'string' && typeof pattern === 'string'
        ? setOf(
            STRING,
            ask('fileset', disk, path, MATCHES + pattern)
              .split('\0')
              .slice(0, -1),
          )
        : unknownResult(setType(STRING), disk),
  ),
  filesha1: digest('filesha1', 'sha1', 'hex'),
  filesha256: digest('filesha256', 'sha256', 'hex'),
  filesha512: digest('filesha512', 'sha512', 'hex'),
  /** What a provisioner uploads. A lone file's path is empty, and a folder's ends in a slash. */
  'holdfast::contents': builtin(
    { parameters: [pathOrNull], returns: mapType(STRING), mayGiveNull: true, readsDisk: true },
    ([path], _, { disk }) => {
      if (path instanceof Null) return new Null(mapType(STRING));
      if (path instanceof Unknown) return unknownResult(mapType(STRING), disk);
      const entries = chunk(ask('upload', disk, path, CONTENTS).split('\0').slice(0, -1), 2);
      return mapOf(
        STRING,
        entries.map(([name = '', base64 = '']) => [name, base64]),
      );
    },
  ),
  pathexpand: onPath(STRING, (path, disk) => (path.startsWith('~') ? ask('pathexpand', disk, path, 'expanded') : path)),
  templatefile: builtin(
    { parameters: [textOrUnknown, templateValues], returns: ANY, readsDisk: true },
    ([path, values], _, surroundings) => {
      if (typeof path !== 'string') return unknownResult(ANY, surroundings.disk);
      const source = ask('file', surroundings.disk, path);
      try {
        return renderTemplate(source, values, surroundings);
      } catch (error) {
        if (error instanceof ExpressionError) error.message = `templatefile("${path}"): ${error.message}`;
        throw error;
      }
    },
  ),
};
