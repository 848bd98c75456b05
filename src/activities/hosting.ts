// Which of a stack's blocks a provider serves, as against what its record says of that.
import { mapAsync } from 'es-toolkit';
import { hostedOf, type Observation } from '../kinds/schema.js';
import type { CompiledStack } from '../language/compile.js';
import type { Block } from '../language/graph/nodes.js';
import { argumentsFor } from '../language/hosted/fields.js';
import { StackError } from '../language/issues.js';
import type { Pass } from '../language/passes/pass.js';
import { type Hosted, PROVIDER_ARGUMENT } from '../model/hosted.js';
import { definedEntries } from '../model/json.js';
import { memberAddress } from '../model/keys.js';
import { pack } from '../model/pack.js';
import type { Schedule } from '../model/plan.js';
import { type Args, type Member, membersOf, type StackRecord } from '../model/record.js';
import { compareVersions } from '../model/versions.js';
import type { Session } from './session.js';

const LANES = 8;

/** A native kind cannot read what a provider has made, so a block that is hosted stays so. */
export function keepingHosts(stack: CompiledStack, { blocks }: StackRecord): CompiledStack {
  const kept = Object.keys(blocks).filter(
    (address) => blocks[address]?.hosted && !stack.blockAt.get(address)?.kind.hosted,
  );
  if (kept.length === 0) return stack;
  const hosted = new Map(kept.map((address) => [address, 'its provider has made its members']));
  return stack.knowing({ counts: new Map(), hosted });
}

/** @throws StackError */
export function refuseChangeOfProvider(stack: CompiledStack, { blocks }: StackRecord): void {
  for (const { address, path, kind } of stack.blocks) {
    const [release, block] = [kind.hosted?.release, blocks[address]];
    if (!release || !block?.hosted || membersOf(block).length === 0) continue;
    const { source, version } = block.hosted;
    if (source !== release.source)
      throw StackError.at(path, `was made by ${source}, and cannot pass to ${release.source}`);
    if (compareVersions(release.version, version) < 0)
      throw StackError.at(path, `was last applied with ${source} ${version}, and cannot go back to ${release.version}`);
  }
}

/** Has a provider read the members of the blocks that their native kind has made and can no longer serve. */
export class Rehosting {
  rehosted: Schedule['rehosted'];

  /** @param observations Is given what the provider shows. */
  constructor(
    private readonly session: Session,
    public record: StackRecord,
    private readonly observations: Map<string, Observation>,
  ) {}

  /** @throws StackError */
  async catchUp(pass: Pass): Promise<void> {
    for (const block of pass.stack.blocks) {
      const { address, path } = block;
      const [hosted, was] = [hostedOf(block.kind), this.record.blocks[address]];
      if (!hosted || !was || was.hosted) continue;
      const all = membersOf(was);
      if (was.intents.length > 0 || was.unanswered || all.some(({ unfinished, stray }) => unfinished || stray))
        throw StackError.at(
          path,
          'cannot pass to its provider while earlier work on it is unfinished, or still watched',
        );
      const living = all.filter(({ id }) => this.observations.get(id)?.status !== 'gone');
      const convert = (member: Member): Promise<Member> => this.convert(block, hosted, member, pass.stackTags().values);
      const members = pack(await mapAsync(living, convert, { concurrency: LANES }));
      this.rehosted = { ...this.rehosted, [address]: { members, hosted } };
      this.record = { ...this.record, blocks: { ...this.record.blocks, [address]: { ...was, members, hosted } } };
    }
  }

  private async convert({ address, path }: Block, hosted: Hosted, member: Member, tags: Args): Promise<Member> {
    const { kinds, calls } = this.session;
    const [native, kind] = [kinds.kindOf(address, undefined), kinds.kindOf(address, hosted)];
    const provider = Object.keys(tags).length > 0 ? { [PROVIDER_ARGUMENT]: { default_tags: { tags } } } : {};
    // A provider's import leaves out what the service does not show, such as a key pair's public key.
    const plain = definedEntries(member.args).filter(
      ([name, value]) => typeof value === 'string' && !native.secret?.includes(name),
    );
    const given = native.importId?.(member) ?? String(member.attributes.id ?? member.id);
    const { seen } =
      (await kind.locate?.(await calls.clientOf(kind), given, { ...Object.fromEntries(plain), ...provider })) ?? {};
    if (!seen) throw StackError.at(path, `${hosted.source} cannot read ${memberAddress(address, member.key)}`);
    this.observations.set(seen.id, seen);
    const args = { ...argumentsFor(kind.hosted?.fields ?? {}, seen.attributes), ...provider };
    return { key: member.key, id: seen.id, madeAt: member.madeAt, args, attributes: seen.attributes };
  }
}
