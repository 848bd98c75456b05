import { catalogWith } from '../../kinds/ec2/schemas.js';
import { compileStack } from '../../language/compile.js';
import { REQUIRED } from '../../language/document.js';
import { type Issue, StackError } from '../../language/issues.js';
import { LIMITS } from '../../language/limits.js';
import { fileReader, type LoadedStack, type LoadOptions, loadStack } from '../../load.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { issueAt, readConfiguration } from '../read/configuration.js';
import { refusal } from '../read/files.js';
import { readVariables, type VariableSources } from '../read/variables.js';
import { DEFAULT_TAGS, type Draft, draftStack } from './draft.js';
import { Findings, inFileOrder } from './findings.js';
import { checkGuards } from './guards.js';
import { Project } from './project.js';
import { writeStackFile } from './yaml.js';

export interface ConvertOptions extends VariableSources {
  /** The stack's name. */
  name: string;
  /** For a configuration that names none. */
  region?: string;
  /** Leaves out what is not supported, instead of refusing, unless it is there to keep something. References to it become variables. */
  partial?: boolean;
}

export interface Conversion {
  /** The stack file, as data and as YAML. */
  stack: JsonObject;
  text: string;
  notices: Issue[];
  /** What `partial` left out. */
  unsupported: Issue[];
}

/**
 * Converts a Terraform file or folder.
 *
 * @throws StackError, listing all that would change the result if it were left out
 */
export async function convertTerraform(path: string, options: ConvertOptions): Promise<Conversion> {
  const { project, draft, notices } = await convert(path, options);
  noteWhatIsLeftToDo(project, draft);
  return {
    stack: draft.document,
    text: writeStackFile(draft.document, draft.comments),
    notices: inFileOrder([...notices, ...project.findings.notices.values()]),
    unsupported: inFileOrder(project.findings.faults.values()),
  };
}

/**
 * Reads and checks a Terraform file or folder, as `loadStackFile` does a stack file.
 *
 * @throws StackError
 */
export async function loadTerraform(
  path: string,
  options: Omit<ConvertOptions, 'partial'> & Pick<LoadOptions, 'deadline' | 'onFailure' | 'startNew'>,
): Promise<LoadedStack & { notices: Issue[] }> {
  const { project, draft, folder, notices } = await convert(path, { ...options, partial: false });
  const { deadline, onFailure, startNew } = options;
  // A submission is kept in Temporal's history, so a provider's credential joins it only if it is given by name.
  const withheld = [...project.variables].flatMap(([name, { block, value, isSensitive, isExplicit }]) => {
    const mayBeSent = project.credentials.has(name) ? isExplicit : isSensitive;
    if (!mayBeSent || value === undefined || !draft.used.has(name)) return [];
    project.findings.notice({ block, path: [] }, "its value goes with the stack into Temporal's history");
    return [[block.labels[0], value]];
  });
  try {
    const stack = loadStack(
      draft.document,
      { variables: Object.fromEntries(withheld), deadline, onFailure, startNew },
      folder,
    );
    return { ...stack, notices: inFileOrder([...notices, ...project.findings.notices.values()]) };
  } catch (error) {
    throw error instanceof StackError
      ? new StackError(error.issues.map((issue) => trace(issue, project, draft).issue))
      : error;
  }
}

interface Converted {
  project: Project;
  draft: Draft;
  folder: string;
  notices: Issue[];
}

async function convert(path: string, options: ConvertOptions): Promise<Converted> {
  const configuration = await readConfiguration(path);
  // The folder's will not do: two teams' folders called infra would be one stack, and delete each other's resources.
  if (!options?.name) throw refusal(path, 'a Terraform configuration names no stack: give a name with --name');
  const { folder, blocks } = configuration;
  if (blocks.length === 0) throw refusal(path, 'is empty');
  if (blocks.filter(({ type }) => type === 'local').length > LIMITS.locals) {
    throw refusal(path, `over the limit of ${LIMITS.locals} locals`);
  }
  const { variables, notices } = await readVariables(configuration, options);
  const project = new Project(configuration, variables, new Findings(options.partial ?? false), options.region);
  const { findings } = project;
  const faults = (): Issue[] => inFileOrder([...findings.refusals.values(), ...findings.faults.values()]);
  try {
    checkGuards(project);
    const draft = settle(project, options.name, folder);
    if (options.region !== undefined && draft.region !== options.region) {
      throw StackError.at([], `--region supplies a missing region, but the provider's is ${draft.region}`);
    }
    if (findings.refusals.size === 0 && (options.partial || findings.faults.size === 0)) {
      // A wrong folder or an emptied file must not read as a wish to delete everything.
      if (!draft.hasResources)
        throw refusal(path, 'has no resource for a stack to hold; to delete all that a stack holds, use destroy');
      return { project, draft, folder, notices };
    }
  } catch (error) {
    throw error instanceof StackError ? new StackError([...faults(), ...error.issues]) : error;
  }
  throw new StackError(faults());
}

/**
 * Checks each draft as any stack is checked, and leaves out the blocks that fail, until one passes. So a partial
 * conversion is valid, and a full one hears of every fault at once.
 */
function settle(project: Project, name: string, folder: string): Draft {
  for (;;) {
    const draft = draftStack(project, name);
    const traced = issuesIn(draft, folder).map((issue) => trace(issue, project, draft));
    // The file may be on another machine, such as someone's public key. A binary one is of no use anywhere.
    const aboutFiles = traced.filter(
      ({ issue }) => issue.message.startsWith('file(') && !issue.message.includes('is not UTF-8'),
    );
    const faults = traced.filter((found) => !aboutFiles.includes(found));
    if (faults.length === 0) {
      for (const { issue } of aboutFiles) project.findings.addNotice(issue);
      return draft;
    }
    const fatal = faults.filter(({ owner }) => owner === undefined || project.leftOut.has(owner));
    if (fatal.length > 0) throw new StackError(fatal.map(({ issue }) => issue));
    for (const { issue, owner = '' } of faults) {
      project.findings.addFault(issue);
      project.leftOut.add(owner);
      const block = project.named.get(owner);
      if (block?.type === 'resource') project.findings.notice({ block, path: [] }, 'left out as a whole');
    }
  }
}

function issuesIn({ checkable }: Draft, folder: string): Issue[] {
  try {
    compileStack(catalogWith(), { document: checkable }, fileReader(folder), true);
    return [];
  } catch (error) {
    if (error instanceof StackError) return error.issues;
    throw error;
  }
}

/** Moves an issue of the stack to where it comes from, and names what would have to be left out to be rid of it. */
function trace(issue: Issue, { provider }: Project, { origins }: Draft): { issue: Issue; owner?: string } {
  const [section, key, ...rest] = issue.path;
  const block = origins.get(`${section}.${key}`);
  if (block) return { issue: issueAt(block, rest, issue.message), owner: block.address };
  if (provider && section === 'tags') {
    return { issue: issueAt(provider, [DEFAULT_TAGS, ...issue.path], issue.message), owner: DEFAULT_TAGS };
  }
  return {
    issue: provider?.body.region && section === 'region' ? issueAt(provider, issue.path, issue.message) : issue,
  };
}

/** These matter only to someone who keeps the stack file. */
function noteWhatIsLeftToDo({ blocks, variables, findings, leftOut, credentials }: Project, draft: Draft): void {
  const written = isObject(draft.document.variables) ? draft.document.variables : {};
  for (const block of blocks) {
    const { type, address, labels, body } = block;
    const notice = (message: string, ...path: string[]): void => findings.notice({ block, path }, message);
    if ((type !== 'variable' && type !== 'local') || leftOut.has(address)) continue;
    if (credentials.has(address)) notice('not copied: it is a credential');
    else if (!draft.used.has(address)) notice('dropped: nothing in the stack uses it');
    else if (type === 'variable' && written[labels[0] ?? ''] === REQUIRED) {
      notice(
        `${variables.get(address)?.isSensitive ? 'not copied, as it is sensitive' : 'has no value'}: give it with --var or --var-file`,
      );
    }
    if (body.validation && draft.used.has(address))
      notice('dropped: a value that is given to the stack file is not checked', 'validation');
  }
  if (draft.readsFiles) {
    findings.addNotice({
      path: [],
      message: 'paths are relative to the stack file, so save it beside the configuration',
    });
  }
}
