import { catalogWith } from '../../kinds/ec2/schemas.js';
import { REQUIRED } from '../../language/document.js';
import { NO_SUCH_FILE } from '../../language/functions/scalars/files.js';
import { type Issue, StackError } from '../../language/issues.js';
import { textOf } from '../../language/syntax/ast.js';
import { type CatalogOptions, catalogFor, checked, type LoadedStack, type LoadOptions } from '../../load.js';
import { definedEntries, type Json, type JsonObject, mapValues, own } from '../../model/json.js';
import { priorStateOf } from '../read/backend.js';
import { argumentOf } from '../read/blocks.js';
import { closure, isSecret, referencesIn, sectionOf } from '../read/credentials.js';
import { refusal } from '../read/files.js';
import { inFileOrder } from '../read/findings.js';
import { type ReadOptions, type Root, readRoot } from '../read/root.js';
import { canGo, Trimmer } from './partial.js';
import { writeStackFile } from './yaml.js';

export interface ConvertOptions extends ReadOptions, CatalogOptions {
  /** Leaves out what the native kinds cannot serve, unless it is there to keep something. References to it become variables. */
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
 * Reads and checks a Terraform file or folder, as `loadStackFile` does a stack file.
 *
 * @throws StackError
 */
export async function loadTerraform(
  path: string,
  options: Omit<ConvertOptions, 'partial'> & Pick<LoadOptions, 'deadline' | 'onFailure' | 'startNew'> = {},
): Promise<LoadedStack & { notices: Issue[] }> {
  const { deadline, onFailure, startNew } = options;
  const catalog = catalogFor(options);
  const root = readRoot(path, options, catalog);
  const { document, modules, variables, folder, faults, locate } = root;
  checkHoldsSomething(path, root);
  const priorState = priorStateOf(path, root, options.environment);
  const submission = {
    document,
    variables,
    ...(modules && { modules }),
    ...(priorState && { priorState }),
    deadline,
    onFailure,
    startNew,
  };
  const stack = refusing(faults, () => checked(submission, { catalog, folder, locate }));
  checkRegion(stack.region, options);
  return Object.assign(stack, { notices: inFileOrder([...root.notices, ...stack.notices]) });
}

/**
 * Checks a configuration as `terraform validate` does, which needs no inputs. The result is not for an apply.
 *
 * @throws StackError
 */
export async function outlineTerraform(
  path: string,
  options: ConvertOptions & Pick<LoadOptions, 'deadline'> = {},
): Promise<LoadedStack> {
  const catalog = catalogFor(options);
  const root = readRoot(path, options, catalog);
  const { document, modules, variables, folder, faults, locate } = root;
  checkHoldsSomething(path, root);
  const defaults = sectionOf(document, 'variables');
  const checkWith = (values: JsonObject): LoadedStack => {
    const outline = { ...document, variables: values };
    const region = waitsForValue({ ...outline, variables: { ...values, ...variables } }, document.region)
      ? (options.region ?? 'us-east-1')
      : document.region;
    const submission = { document: { ...outline, region }, variables, modules, deadline: options.deadline };
    return checked(submission, { catalog, folder, locate, isOutline: true });
  };
  const lacking = Object.keys(defaults).filter(
    (name) => defaults[name] === REQUIRED && !Object.hasOwn(variables, name),
  );
  const notices = lacking.map((name) =>
    locate({ path: ['variables', name], message: 'has no value, which a plan needs' }),
  );
  const stack = refusing(faults, () => {
    const result = outcomeOf(() => checkWith(defaults));
    if (!Array.isArray(result)) return result;
    if (!result.every(({ message }) => message.endsWith(NO_SUCH_FILE))) throw new StackError(result);
    // A default often names a file that is the user's to bring, such as a key.
    notices.push(...result.map((issue) => ({ ...issue, message: `${issue.message}, which a plan needs` })));
    return checkWith(mapValues(defaults, () => REQUIRED));
  });
  if (options.region !== undefined && stack.region !== options.region)
    notices.push({ path: [], message: `--region is passed over, as the provider's is ${stack.region}` });
  return Object.assign(stack, { notices: inFileOrder([...root.notices, ...stack.notices, ...notices]) });
}

/**
 * Prints a Terraform file or folder as a stack file.
 *
 * @throws StackError, listing all that would change the result if it were left out
 */
export async function convertTerraform(path: string, options: ConvertOptions = {}): Promise<Conversion> {
  const catalog = options.partial ? catalogWith(options.kinds) : catalogFor(options);
  const root = readRoot(path, options, catalog);
  const { document, modules, folder, locate } = root;
  checkHoldsSomething(path, root);
  document.variables = presentValues(root);
  const check = (): LoadedStack => {
    // Any region serves to check the rest, while the real one waits for a variable's value.
    const region = waitsForValue(document, document.region) ? (options.region ?? 'us-east-1') : document.region;
    return checked({ document: { ...document, region }, modules }, { catalog, folder, locate, isOutline: true });
  };

  const trimmer = new Trimmer(document);
  const unsupported: Issue[] = [];
  const stack = options.partial ? trimmed(root.faults, trimmer, unsupported, check) : refusing(root.faults, check);
  checkHoldsSomething(path, root);
  checkRegion(stack.region, options);

  const comments = new Map(
    [...root.origins].flatMap(([key, block]): [string, string][] => {
      const description = /^(variables|outputs)\./.test(key) && textOf(argumentOf(block, 'description')?.value);
      return description ? [[key, description]] : [];
    }),
  );
  for (const [name, original] of trimmer.standIns) comments.set(`variables.${name}`, `Takes the place of ${original}`);
  const printed = Object.fromEntries(
    definedEntries(document).filter(([, value]) => !/^(\{\}|\[\])$/.test(JSON.stringify(value))),
  );
  printed.resources ??= {};
  const leftToDo = [...trimmer.notices, ...whatIsLeftToDo(root, stack, trimmer)].map(locate);
  return {
    stack: printed,
    text: writeStackFile(printed, comments),
    notices: inFileOrder([...root.notices, ...stack.notices, ...leftToDo]),
    unsupported: inFileOrder(unsupported),
  };
}

/** What is merely unsupported leaves a document whole, so the compiler's faults can be listed with it. */
function refusing(faults: Issue[], check: () => LoadedStack): LoadedStack {
  const result = faults.every(({ isUnsupported }) => isUnsupported) ? outcomeOf(check) : [];
  if (faults.length === 0 && !Array.isArray(result)) return result;
  throw new StackError(inFileOrder([...faults, ...(Array.isArray(result) ? result : [])]));
}

function outcomeOf(check: () => LoadedStack): LoadedStack | Issue[] {
  try {
    return check();
  } catch (error) {
    if (error instanceof StackError) return error.issues;
    throw error;
  }
}

/** Leaves out what is not supported until the rest passes. One thing can hide the next, so that takes rounds. */
function trimmed(faults: Issue[], trimmer: Trimmer, unsupported: Issue[], check: () => LoadedStack): LoadedStack {
  if (!faults.every(canGo)) throw new StackError(faults);
  for (const fault of faults) trimmer.leaveOut(fault);
  unsupported.push(...faults);
  for (;;) {
    trimmer.mend();
    const result = outcomeOf(check);
    if (!Array.isArray(result)) return result;
    const gone = result.filter((issue) => canGo(issue) && trimmer.leaveOut(issue));
    if (gone.length === 0) throw new StackError(result);
    unsupported.push(...gone);
  }
}

/** A wrong folder or an emptied file must not read as a wish to delete everything. */
function checkHoldsSomething(path: string, { document, faults }: Root): void {
  const isEmpty = ['resources', 'modules'].every((name) => Object.keys(sectionOf(document, name)).length === 0);
  if (!isEmpty) return;
  const message = 'has no resource for a stack to hold; to delete all that a stack holds, use destroy';
  throw new StackError([...faults, ...refusal(path, message).issues]);
}

function checkRegion(found: string, { region }: ReadOptions): void {
  if (region !== undefined && found !== region)
    throw StackError.at([], `--region supplies a missing region, but the provider's is ${found}: leave it out`);
}

function waitsForValue(document: JsonObject, setting: Json | undefined): boolean {
  const [variables, locals] = [sectionOf(document, 'variables'), sectionOf(document, 'locals')];
  const names = closure(referencesIn(setting), (name) =>
    name.startsWith('local.') ? referencesIn(own(locals, name.slice(6))) : [],
  );
  return [...names].some((name) => name.startsWith('var.') && own(variables, name.slice(4)) === REQUIRED);
}

function presentValues({ document, variables }: Root): JsonObject {
  return mapValues(sectionOf(document, 'variables'), (fallback, name) => {
    if (isSecret(document, name)) return REQUIRED;
    const value = own(variables, name);
    const isNullable = sectionOf(sectionOf(document, 'constraints'), `var.${name}`).nullable !== false;
    return value === undefined || (value === null && !isNullable) ? fallback : value;
  });
}

/** These matter only to someone who keeps the stack file. */
function whatIsLeftToDo({ document }: Root, { submission }: LoadedStack, { standIns }: Trimmer): Issue[] {
  const lacking = definedEntries(sectionOf(document, 'variables')).filter(
    ([name, value]) => value === REQUIRED && !standIns.has(name),
  );
  const hasPaths = Object.keys({ ...submission.files, ...sectionOf(document, 'modules') }).length > 0;
  return [
    ...lacking.map(([name]) => ({
      path: [`var.${name}`],
      message: `${isSecret(document, name) ? 'not copied, as it is sensitive' : 'has no value'}: give it with --var or --var-file`,
    })),
    ...(hasPaths
      ? [{ path: [], message: 'paths are relative to the stack file, so save it beside the configuration' }]
      : []),
  ];
}
