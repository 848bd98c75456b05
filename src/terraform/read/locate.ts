// From the path of an issue in a document to its line in a file.
import type { Issue, Path } from '../../language/issues.js';
import { type Expression, textOf } from '../../language/syntax/ast.js';
import { withoutKeys } from '../../model/address.js';
import { own } from '../../model/json.js';
import {
  type Argument,
  argumentOf,
  argumentsIn,
  blocksOf,
  type Place,
  partsOf,
  type SourceBlock,
  typeMadeBy,
} from './blocks.js';
import type { ModuleTree } from './modules.js';

export type Locate = (issue: Issue) => Issue;

const SECTIONS: Record<string, string> = {
  var: 'variables',
  local: 'locals',
  output: 'outputs',
  check: 'checks',
  data: 'data',
  ephemeral: 'ephemeral',
};

/** Splits a path into the names of the calls that lead to a document, and the path in that document. */
export function splitPath(written: Path): { calls: string[]; path: Path } {
  const [first, ...rest] = written;
  if (typeof first !== 'string' || !first.includes('.')) return { calls: [], path: written };
  const steps = withoutKeys(first).split('.');
  const calls: string[] = [];
  while (steps[0] === 'module' && steps.length > 1) calls.push(steps.splice(0, 2)[1] ?? '');
  const [head, ...names] = steps;
  if (head === undefined) return { calls, path: rest };
  const section = own(SECTIONS, head);
  return { calls, path: section ? [section, names.join('.'), ...rest] : ['resources', steps.join('.'), ...rest] };
}

/** @param inRoot Places an issue whose path is in the root's document. */
export function locator(inRoot: Locate, tree: ModuleTree): Locate {
  const locate = (issue: Issue, calls: string[], path: Path): Issue => {
    if (calls.length === 0) return inRoot({ ...issue, path });
    const [section, key, ...rest] = path;
    const block = tree.draftAt(calls)?.origins.get(`${section}.${key}`);
    if (block) return { ...issue, ...positionIn(block, section === 'checks' ? ['assert', ...rest] : rest, issue.near) };
    // What the module does not have is a matter of its call.
    const input = section === 'variables' ? path.slice(1) : path;
    return locate(issue, calls.slice(0, -1), ['modules', calls.at(-1) ?? '', ...input]);
  };
  return (issue) => {
    if (issue.file !== undefined) return issue;
    const { calls, path } = splitPath(issue.path);
    const found = locate(issue, calls, path);
    // The options have no place in a document, so their path is the root's to shorten.
    return path[0] === 'options' && calls.length === 0 ? found : { ...found, path: issue.path };
  };
}

/** Follows a path as far as it goes, and from there looks for the reference or the function at fault. */
export function positionIn(block: SourceBlock, path: Path, near?: string): Pick<Issue, 'file' | 'line' | 'source'> {
  const { source, at } = placeIn(block, path, near);
  return source.position(at);
}

function placeIn(block: SourceBlock, path: Path, near?: string): Place {
  const [written, ...rest] = path;
  const isValue =
    block.type === 'local' ||
    (block.type === 'output' && written !== 'validation' && !argumentOf(block, String(written)));
  const value = isValue && argumentOf(block, 'value');
  if (value) return placeInValue(value, path, near);
  // Where the document has a list of one, a fault can name its index.
  if (typeof written === 'number') return placeIn(block, rest, near);
  const step = block.type === 'output' && written === 'validation' ? 'precondition' : written;
  const argument = step === undefined ? undefined : argumentOf(block, step);
  if (argument) return placeInValue(argument, rest, near);

  const nested = block.blocks.filter((one) => typeMadeBy(one) === step);
  const [index] = rest;
  // Which block a dynamic one made is not known here.
  const isCounted = typeof index === 'number' && nested.every(({ type }) => type !== 'dynamic');
  const candidates = (isCounted ? nested.slice(index, index + 1) : nested).map((one) => {
    const [content] = rest.length > 0 && one.type === 'dynamic' ? blocksOf(one, 'content') : [];
    return { block: content ?? one, hasIt: nearIn(argumentsIn(one), near) };
  });
  const chosen = candidates.find(({ hasIt }) => hasIt) ?? candidates[0];
  if (chosen) return chosen.hasIt ?? placeIn(chosen.block, rest, near);
  return nearIn(argumentsIn(block), near) ?? block;
}

function placeInValue(argument: Argument, path: Path, near?: string): Place {
  let { value, at } = argument;
  for (const step of path) {
    const entry: (Expression | undefined)[] | undefined =
      value.is === 'object'
        ? value.entries.find(([key]) => textOf(key) === step)
        : value.is === 'list' && typeof step === 'number'
          ? [value.items[step], value.items[step]]
          : undefined;
    if (!entry?.[1]) break;
    [at, value] = [entry[0]?.at ?? entry[1].at ?? at, entry[1]];
  }
  return nearIn([{ ...argument, value }], near) ?? { ...argument, at };
}

function nearIn(candidates: Argument[], near: string | undefined): Place | undefined {
  if (near === undefined) return undefined;
  const isIt = (part: Expression): boolean =>
    'name' in part && part.at !== undefined && `${withoutKeys(near)}.`.startsWith(`${part.name}.`);
  for (const argument of candidates) {
    const at = partsOf(argument.value).find(isIt)?.at;
    if (at !== undefined) return { ...argument, at };
  }
  return undefined;
}
