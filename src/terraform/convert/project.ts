// Sorts a configuration's blocks into what converts, what has no meaning in a stack, and what is not supported.

import { LOOKUP_SCHEMAS } from '../../kinds/ec2/lookups/schema.js';
import { EC2_SCHEMAS } from '../../kinds/ec2/schemas.js';
import type { BlockSchema } from '../../kinds/schema.js';
import type { ReadFile } from '../../language/expression/functions.js';
import { UNKNOWN, type Value } from '../../language/expression/value.js';
import { fileReader } from '../../load.js';
import { bareText, type Configuration, type SourceBlock } from '../read/configuration.js';
import type { Variable } from '../read/variables.js';
import type { Findings } from './findings.js';
import { STATE_BLOCKS } from './guards.js';
import { chooseProvider, credentialNames, noteProviderSettings, usesProvider } from './provider.js';

export class Project {
  readonly blocks: SourceBlock[];
  /** What a reference can name. */
  readonly named = new Map<string, SourceBlock>();
  /** The addresses of the blocks that cannot be converted. Each pass can add to them. */
  readonly leftOut = new Set<string>();
  readonly credentials: Set<string>;
  readonly provider?: SourceBlock;
  readonly readFile: ReadFile;

  constructor(
    { blocks, folder }: Configuration,
    readonly variables: ReadonlyMap<string, Variable>,
    readonly findings: Findings,
    readonly givenRegion?: string,
  ) {
    this.blocks = blocks;
    this.readFile = fileReader(folder);
    this.credentials = credentialNames(blocks);
    this.provider = chooseProvider(
      blocks.filter((block) => this.kindOf(block)),
      blocks,
    );
    for (const block of blocks) {
      if (['resource', 'data', 'module', 'ephemeral', 'variable', 'local'].includes(block.type))
        this.named.set(block.address, block);
      this.sort(block);
    }
  }

  kindOf({ type, labels: [name] }: SourceBlock): BlockSchema | undefined {
    if (type === 'resource') return EC2_SCHEMAS.find((kind) => kind.type === name);
    const current = name === 'aws_subnet_ids' ? 'aws_subnets' : name;
    return type === 'data' ? LOOKUP_SCHEMAS.find((kind) => kind.type === current) : undefined;
  }

  /** The name by which the stack refers to a block. */
  stackNameOf({ address }: SourceBlock): string {
    const name = address.replace(/^data\.aws_subnet_ids\./, 'data.aws_subnets.');
    return name !== address && this.named.has(name) ? `${name}_ids` : name;
  }

  /** A value that is withheld from the stack file has no say in what is written there. */
  variableValue(name: string): Value {
    const { value, isSensitive } = this.variables.get(name) ?? {};
    const isWithheld = isSensitive || this.credentials.has(name) || this.leftOut.has(name);
    return value === undefined || isWithheld ? UNKNOWN : value;
  }

  private sort(block: SourceBlock): void {
    const { type, labels, body } = block;
    const { findings } = this;
    const at = (...path: string[]) => ({ block, path });
    const leaveOut = (message: string, ...path: string[]): void => {
      findings.fault(at(...path), message);
      this.leftOut.add(block.address);
    };
    const isSupported = this.kindOf(block) !== undefined;

    if (type === 'module') leaveOut('modules are not supported');
    else if (type === 'resource' && !isSupported) leaveOut(`the type ${labels[0]} is not supported`);
    else if (isSupported && !usesProvider(block, this.provider, this.blocks)) {
      leaveOut(
        `${bareText(body.provider ?? 'aws')} differs from the stack's provider: a stack has one account and region`,
        'provider',
      );
    } else if (type === 'data' && isSupported) {
      for (const name of ['count', 'for_each']) if (name in body) leaveOut(`a lookup cannot have ${name}`, name);
    } else if (type === 'terraform') {
      for (const name of Object.keys(body)) findings.notice(at(name), 'dropped: it is a setting of Terraform');
    } else if (type === 'provider') {
      if (block === this.provider) noteProviderSettings(block, findings);
      else findings.notice(at(), 'dropped: a stack has one provider');
    } else if (type === 'check') findings.notice(at(), 'dropped: it only warns, and a stack has no checks');
    else if (!['resource', 'data', 'variable', 'local', 'output'].includes(type) && !STATE_BLOCKS.has(type))
      leaveOut(`${type} blocks are not supported`);
  }
}
