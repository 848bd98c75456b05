// One pass over a configuration, giving the stack that is left once `project.leftOut` is left out.

import { REQUIRED } from '../../language/document.js';
import { type Expression, objectOf } from '../../language/expression/syntax.js';
import { booleanIn, isKnown } from '../../language/expression/value.js';
import { StackError } from '../../language/issues.js';
import type { Json, JsonObject } from '../../model/json.js';
import { toStackValue } from '../print.js';
import type { SourceBlock } from '../read/configuration.js';
import type { Entries } from './arguments.js';
import { convertBlock } from './blocks.js';
import type { Project } from './project.js';
import { defaultTagsOf } from './provider.js';
import { Translator } from './translator.js';

export interface Draft {
  document: JsonObject;
  /** The same, without the settings that wait for a variable's value and so cannot be checked yet. */
  checkable: JsonObject;
  /** By section and key, such as `variables.size`. */
  comments: Map<string, string>;
  /** The block that each came from, by section and key. */
  origins: Map<string, SourceBlock>;
  /** All that the stack refers to. */
  used: Set<string>;
  /** Undefined where it waits for a variable's value. */
  region?: string;
  readsFiles: boolean;
  hasResources: boolean;
}

/** The address under which the provider's `default_tags` can be left out. */
export const DEFAULT_TAGS = 'default_tags';

/** @throws StackError */
export function draftStack(project: Project, name: string): Draft {
  const translator = new Translator(project);
  const { provider, leftOut } = project;
  const comments = new Map<string, string>();
  const origins = new Map<string, SourceBlock>();
  const remember = (place: string, block: SourceBlock): void => {
    origins.set(place, block);
    if (block.type === 'output' && typeof block.body.description === 'string')
      comments.set(place, block.body.description);
  };

  const region = translator.region();
  if (!region) throw StackError.at([], 'the configuration names no region: give one with --region');
  const writtenTags = provider && !leftOut.has(DEFAULT_TAGS) && defaultTagsOf(provider);
  const tags =
    provider && writtenTags ? translator.value(writtenTags, { block: provider, path: [DEFAULT_TAGS] }) : undefined;

  const section = (type: string, title: string): [string, Entries][] =>
    project.blocks.flatMap((block): [string, Entries][] => {
      const kind = project.kindOf(block);
      if (block.type !== type || !kind || leftOut.has(block.address)) return [];
      const key = project.stackNameOf(block).replace(/^data\./, '');
      remember(`${title}.${key}`, block);
      return [[key, convertBlock(block, kind, translator)]];
    });
  const [data, resources] = [section('data', 'data'), section('resource', 'resources')];
  const outputs = convertOutputs(translator, remember);

  const bodies = [...data, ...resources].flatMap(([, entries]) => entries);
  const used = translator.reach([
    region,
    ...(tags ? [tags] : []),
    ...[...bodies, ...outputs].map(([, value]) => value),
  ]);
  const variables = [...variablesOf(translator, used, comments), ...standInsOf(translator, used, comments)];
  for (const block of project.blocks) {
    if (block.type === 'variable') origins.set(`variables.${block.labels[0]}`, block);
    if (block.type === 'local') origins.set(`locals.${block.labels[0]}`, block);
    if (block.labels[0] === 'template_file' && !project.named.has(`local.${block.labels[1]}_rendered`)) {
      origins.set(`locals.${block.labels[1]}_rendered`, block);
    }
  }
  const placeOf = (local: string): number => project.blocks.findIndex(({ address }) => address === local);
  const locals = [...translator.locals]
    .filter(([local]) => used.has(local))
    .sort(([a], [b]) => placeOf(a) - placeOf(b))
    .map(([local, value]): Entries[number] => [local.slice(6), value]);

  const isOpen = (setting: Expression): boolean =>
    [...translator.reach([setting])].some(
      (inner) =>
        inner.startsWith('var.') &&
        !isKnown(project.variableValue(inner)) &&
        translator.standIns.all.get(inner)?.value === undefined,
    );
  const documentWith = (keeps: (setting: Expression) => boolean): JsonObject => {
    const isKept = ([key, value]: Entries[number]): boolean => !['timeouts', 'lifecycle'].includes(key) || keeps(value);
    const blocksOf = (blocks: [string, Entries][]): [string, Json][] =>
      blocks.map(([key, entries]) => [key, toStackValue(objectOf(entries.filter(isKept)))]);
    const valuesOf = (entries: Entries): [string, Json][] => entries.map(([key, value]) => [key, toStackValue(value)]);
    const sections = {
      variables,
      locals: valuesOf(locals),
      data: blocksOf(data),
      resources: blocksOf(resources),
      outputs: valuesOf(outputs),
    };
    return {
      name,
      region: keeps(region) ? toStackValue(region) : 'us-east-1',
      ...(tags && keeps(tags) && { tags: toStackValue(tags) }),
      ...Object.fromEntries(
        Object.entries(sections).flatMap(([title, entries]) =>
          entries.length > 0 || title === 'resources' ? [[title, Object.fromEntries(entries)]] : [],
        ),
      ),
    };
  };
  const regionToday = translator.peek(region);
  return {
    document: documentWith(() => true),
    checkable: documentWith((setting) => !isOpen(setting)),
    comments,
    origins,
    used,
    region: typeof regionToday === 'string' ? regionToday : undefined,
    readsFiles: translator.readsFiles,
    hasResources: resources.length > 0,
  };
}

/** An output is not worth asking the user for a value, so one that reads what was left out goes too. */
function convertOutputs(translator: Translator, remember: (place: string, block: SourceBlock) => void): Entries {
  const { blocks, leftOut, findings } = translator.project;
  return blocks.flatMap((block): Entries => {
    const { type, address, body } = block;
    const [name = ''] = block.labels;
    if (type !== 'output' || leftOut.has(address)) return [];
    const at = (...path: string[]) => ({ block, path });
    const value = translator.value(body.value ?? null, at());
    const standIns = [...translator.reach([value])].flatMap((used) => translator.standIns.all.get(used) ?? []);
    if (standIns.some((standIn) => standIn.value === undefined)) {
      findings.notice(at(), 'dropped: it reads something that was left out');
      return [];
    }
    if (booleanIn(body.sensitive)) findings.notice(at('sensitive'), 'dropped: a stack shows all its outputs');
    remember(`outputs.${name}`, block);
    return [[name, value]];
  });
}

function variablesOf({ project }: Translator, used: Set<string>, comments: Map<string, string>): [string, Json][] {
  return [...project.variables].flatMap(([reference, { block }]): [string, Json][] => {
    const [name = ''] = block.labels;
    if (!used.has(reference)) return [];
    if (typeof block.body.description === 'string') comments.set(`variables.${name}`, block.body.description);
    const value = project.variableValue(reference);
    return [[name, isKnown(value) ? value : REQUIRED]];
  });
}

function standInsOf({ standIns }: Translator, used: Set<string>, comments: Map<string, string>): [string, Json][] {
  return [...standIns.all].flatMap(([reference, { original, value = REQUIRED }]): [string, Json][] => {
    const name = reference.slice('var.'.length);
    comments.set(`variables.${name}`, `Takes the place of ${original}`);
    return used.has(reference) ? [[name, value]] : [];
  });
}
