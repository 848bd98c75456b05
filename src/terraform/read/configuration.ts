// Reads a Terraform file or folder into a flat list of blocks, with its override files merged in.
import { basename, join } from 'node:path';
import { partition } from 'es-toolkit';
import type { Catalog } from '../../kinds/catalog.js';
import { type Issue, StackError } from '../../language/issues.js';
import { type Shapes, shapesOf } from '../../language/provider/shapes.js';
import { SECRET_WORDS, SourceText } from '../../language/source-text.js';
import { own } from '../../model/json.js';
import { readTextFile } from '../../text-files.js';
import { addressOf, argumentOf, bareText, blocksOf, conceal, type SourceBlock, typeMadeBy } from './blocks.js';
import { filesIn, isFolder, parseHcl, refusal } from './files.js';
import { Findings } from './findings.js';
import { LABELS, parseJsonConfiguration } from './json.js';

const NAMED_ONCE = ['resource', 'data', 'ephemeral', 'variable', 'local', 'output', 'module', 'check', 'provider'];
const HOLDS_CREDENTIALS = ['provider', 'terraform', 'connection', 'provisioner'];
const MOST_BLOCKS = 2500;

/**
 * Gives the blocks in the order in which they are written.
 *
 * @throws StackError
 */
export function readConfiguration(path: string, catalog: Catalog): SourceBlock[] {
  const isWhole = isFolder(path);
  const files = isWhole ? filesIn(path, /\.tf(\.json)?$/).map((name) => join(path, name)) : [path];
  if (files.length === 0) throw refusal(path, 'holds no .tf or .tf.json file');

  const findings = new Findings();
  const [overrides, primary] = partition(
    files,
    (file) => isWhole && /(^|_)override\.tf(\.json)?$/.test(basename(file)),
  );
  const blocksIn = (names: string[]): SourceBlock[] =>
    names.flatMap((file) => findings.attempt(() => readBlocks(file, catalog)) ?? []);
  const [originals, changes] = [blocksIn(primary), blocksIn(overrides)];
  if (findings.faults.length > 0) throw new StackError(findings.faults);

  const blocks = new Map<string, SourceBlock>();
  const faults: Issue[] = [];
  for (const [at, block] of [...originals, ...changes].entries()) {
    const { type, source } = block;
    const alias = type === 'provider' ? argumentOf(block, 'alias') : undefined;
    const isNamed = NAMED_ONCE.includes(type);
    const key = isNamed ? `${type} ${addressOf(block)} ${alias ? bareText(alias.value) : ''}` : String(at);
    const [earlier, isOverride] = [blocks.get(key), at >= originals.length];
    const refuse = (message: string): number =>
      faults.push({ path: [addressOf(block)], message, file: source.file, line: source.lineAt(block.at) });
    if (earlier && isOverride) blocks.set(key, overridden(earlier, block));
    else if (earlier) refuse(`is already defined in ${earlier.source.file}`);
    else if (isOverride && isNamed && (type !== 'provider' || alias))
      refuse('overrides a block that no other file has');
    else blocks.set(key, block);
  }
  if (faults.length > 0) throw new StackError(faults);
  return [...blocks.values()];
}

function readBlocks(file: string, catalog: Catalog): SourceBlock[] {
  const source = new SourceText(file, readTextFile(file));
  const whole = file.endsWith('.json') ? parseJsonConfiguration(source, nestedBlocksIn(catalog)) : parseHcl(source);
  const [stray] = whole.attributes;
  if (stray) {
    const message = `"${stray.name}" is not a block; give a file of variables with --var-file`;
    throw refusal(file, message, source.lineAt(stray.at));
  }
  const blocks = whole.blocks.flatMap((block): SourceBlock[] => {
    const { type, labels, at } = block;
    const wanted = own(LABELS, type) ?? (type === 'locals' ? 0 : labels.length);
    if (labels.length !== wanted)
      throw refusal(
        file,
        `a ${type} block takes ${['no label', 'one label', 'two labels'][wanted]}`,
        source.lineAt(at),
      );
    concealSecrets(block);
    if (type !== 'locals') return [block];
    const [nested] = block.blocks;
    if (nested) throw refusal(file, `expected "=" after ${nested.type}`, source.lineAt(nested.at));
    return block.attributes.map(({ name, value, ...place }) => {
      return { ...place, type: 'local', labels: [name], attributes: [{ ...place, name: 'value', value }], blocks: [] };
    });
  });
  if (blocks.length > MOST_BLOCKS) throw refusal(file, `over the limit of ${MOST_BLOCKS} blocks and locals in a file`);
  return blocks;
}

function nestedBlocksIn({ kinds, lookups }: Catalog): Set<string> {
  const namesIn = (shapes: Shapes): string[] =>
    Object.entries(shapes).flatMap(([name, shape]) => ('fields' in shape ? [name, ...namesIn(shape.fields)] : []));
  return new Set([...kinds, ...lookups].flatMap((kind) => namesIn(shapesOf(kind))));
}

function concealSecrets(block: SourceBlock): void {
  const isNamedSo = block.type === 'variable' && SECRET_WORDS.test(block.labels.join());
  if (isNamedSo || HOLDS_CREDENTIALS.includes(block.type)) conceal(block);
  for (const argument of block.attributes) {
    const { name, source, at, end } = argument;
    if (SECRET_WORDS.test(name) || /\bsensitive\s*\(/.test(source.text.slice(at, end))) conceal(argument);
  }
  block.blocks.forEach(concealSecrets);
}

/**
 * An override replaces whole arguments and all nested blocks of a type, static or dynamic, but only those settings of
 * `lifecycle` that it names.
 */
function overridden(base: SourceBlock, override: SourceBlock): SourceBlock {
  const named = new Set([...override.attributes.map(({ name }) => name), ...override.blocks.map(typeMadeBy)]);
  const [lifecycle] = blocksOf(base, 'lifecycle');
  return {
    ...base,
    attributes: [...base.attributes.filter(({ name }) => !named.has(name)), ...override.attributes],
    blocks: [
      ...base.blocks.filter((block) => !named.has(typeMadeBy(block))),
      ...override.blocks.map((block) =>
        lifecycle && block.type === 'lifecycle' ? overridden(lifecycle, block) : block,
      ),
    ],
  };
}
