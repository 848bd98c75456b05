// `moved` and `removed`: where the members of a record are to be found in the stack as it is now.
import { type AddressStep, formatAddress, isModule, parseAddress } from '../../model/address.js';
import { typeOfAddress } from '../../model/keys.js';
import { provisionersOf } from '../../model/provisioning.js';
import type { Issues, Path } from '../issues.js';
import { pathIn } from '../names.js';
import { isDeclared, type Module } from './modules.js';

/** `within` is the calls that lead to the module that says so. It holds in every copy of that. */
type Statement = {
  within: string[];
  from: AddressStep[];
  to?: AddressStep[];
  destroy?: boolean;
  path: Path;
  module: Module;
};

function statementsOf(module: Module, within: string[] = []): Statement[] {
  const at = (...steps: Path): Pick<Statement, 'within' | 'path' | 'module'> => ({
    within,
    module,
    path: pathIn(within.join('.'), ...steps),
  });
  const { moved, removed } = module.document;
  return [
    ...moved.map(({ from, to }, index) => ({
      ...at('moved', index),
      from: parseAddress(from) ?? [],
      to: parseAddress(to) ?? [],
    })),
    ...removed.map(({ from, destroy }, index) => ({
      ...at('removed', index),
      from: parseAddress(from) ?? [],
      destroy,
    })),
    ...[...module.children].flatMap(([name, child]) => statementsOf(child, [...within, `module.${name}`])),
  ];
}

export function checkRefactorings(root: Module, issues: Issues): void {
  const statements = statementsOf(root);
  const moves = statements.filter(({ to }) => to);
  for (const statement of statements) {
    const fault = faultIn(statement, moves);
    if (fault) issues.add(statement.path, fault);
  }
}

function faultIn(statement: Statement, moves: Statement[]): string | undefined {
  const { from, to, module, within } = statement;
  const [source, target] = [from.at(-1), (to ?? from).at(-1)];
  if (!source || !target || [source, target].some(({ name }) => /^(data|ephemeral)\./.test(name)))
    return 'expected the address of a resource or of a module';
  const hasKeys = [...from, ...(to ?? [])].some(({ key }) => key !== null);
  if (!to && hasKeys) return 'stands for a whole block or module, so its address has no keys';
  if (!hasKeys && isDeclared(module, formatAddress(from)))
    return `${formatAddress(from)} is still in the configuration`;
  if (!to) return undefined;
  if (isModule(source) !== isModule(target)) return 'a module can become only a module, and a resource only a resource';
  if (!isModule(source) && typeOfAddress(source.name) !== typeOfAddress(target.name))
    return 'a resource cannot move to another type';
  const others = moves.filter((other) => other !== statement && other.within.join() === within.join());
  const [start, end] = [formatAddress(from), formatAddress(to)];
  if (others.some((other) => formatAddress(other.from) === start && formatAddress(other.to ?? []) !== end))
    return `${start} is moved to two places`;
  if (others.some((other) => formatAddress(other.from) !== start && formatAddress(other.to ?? []) === end))
    return `two things are moved to ${end}`;
  const reached = new Set([end]);
  for (const address of reached)
    for (const other of others) if (formatAddress(other.from) === address) reached.add(formatAddress(other.to ?? []));
  return reached.has(start) ? `the moves from ${start} lead back to it` : undefined;
}

/** What is said of a resource holds for its provisioners, which would otherwise run as if it had been replaced. */
function withProvisioners(statement: Statement): Statement[] {
  const renamed = (steps: AddressStep[]): AddressStep[] =>
    steps.map((step) => (isModule(step) ? step : { ...step, name: provisionersOf(step.name) }));
  const { from, to } = statement;
  return from.every(isModule) ? [statement] : [statement, { ...statement, from: renamed(from), to: to && renamed(to) }];
}

export class Refactorings {
  private readonly statements: Statement[];

  constructor(root: Module) {
    this.statements = statementsOf(root).flatMap(withProvisioners);
  }

  get isEmpty(): boolean {
    return this.statements.length === 0;
  }

  /** Where a member is after all the moves. Each is made at most once, in whatever order they follow on each other. */
  destinationOf(member: readonly AddressStep[]): readonly AddressStep[] {
    const left = new Set(this.statements.filter(({ to }) => to));
    for (let address = member; ; ) {
      // A move of one member comes before that of its whole block or module, which would take it out of reach.
      const possible = [...left].flatMap((statement) => {
        const next = afterMove(address, statement);
        return next
          ? [
              {
                statement,
                next,
                depth:
                  2 * (statement.within.length + statement.from.length) + (statement.from.at(-1)?.key === null ? 0 : 1),
              },
            ]
          : [];
      });
      const [first] = possible.sort((a, b) => b.depth - a.depth);
      if (!first) return address;
      left.delete(first.statement);
      address = first.next;
    }
  }

  /** Whether a member is to leave the stack, and go on running. The most particular statement decides. */
  isForgotten(member: readonly AddressStep[]): boolean {
    const names = ({ within, from }: Statement): string[] => [...within, ...from.map(({ name }) => name)];
    const covering = this.statements.filter(
      (statement) => !statement.to && names(statement).every((name, at) => member[at]?.name === name),
    );
    return covering.sort((a, b) => names(b).length - names(a).length)[0]?.destroy === false;
  }
}

function afterMove(address: readonly AddressStep[], { within, from, to = [] }: Statement): AddressStep[] | undefined {
  const [source, target] = [from.at(-1), to.at(-1)];
  if (!source || !target || !within.every((name, at) => address[at]?.name === name)) return undefined;
  // With no key on either side it moves a whole block or call, whose members keep theirs.
  const isWhole = source.key === null && target.key === null;
  const own = address.slice(within.length, within.length + from.length);
  if (
    !from.every(
      ({ name, key }, at) => own[at]?.name === name && (own[at].key === key || (isWhole && at === from.length - 1)),
    )
  )
    return undefined;
  const last = { name: target.name, key: isWhole ? (own.at(-1)?.key ?? null) : target.key };
  const rest = address.slice(within.length + from.length);
  // What a module has become a part of is not moved into itself again.
  const isThere = to.length > from.length && to.every(({ name }, at) => address[within.length + at]?.name === name);
  return isThere ? undefined : [...address.slice(0, within.length), ...to.slice(0, -1), last, ...rest];
}
