// What the neighbour does to the stack's instances between operations.
import type { ResourceStatus } from '../../src/index.js';
import type { Scene } from './scene.js';
import type { Intrusion } from './sequences.js';
import { chosen } from './stacks.js';
import type { Thing } from './things.js';

export async function intrude(scene: Scene, { by, instance }: Intrusion, record: ResourceStatus[]): Promise<void> {
  const { sim, model, neighbour, story, figures } = scene;
  const hasLentDisk = ({ id }: Thing): boolean => [...model.lentDisks.values()].includes(id);
  const isFit: Record<Intrusion['by'], (it: Thing) => boolean> = {
    // Holdfast cannot tell this stop from a late one of its own, and any of its calls may have gone unanswered.
    stop: ({ id }) =>
      !sim.calls.some(({ action, params }) => /^(Stop|Start)/.test(action) && Object.values(params).includes(id)),
    terminate: (it) => !hasLentDisk(it) && it.address !== 'aws_instance.vault',
    'attach a disk': (it) => !hasLentDisk(it),
  };
  const candidates = scene
    .ours()
    .filter((it) => it.power === 'running' && it.args.market !== 'spot' && isFit[by](it))
    .flatMap((thing) =>
      record.filter(({ id, state }) => id === thing.id && state === 'ready').map((member) => ({ thing, member })),
    );
  const target = chosen(candidates, instance);
  if (!target) return;
  const { thing, member } = target;
  story.remark(`the neighbour's deed on ${member.address} ${member.id}: ${by}`);
  figures.events.add(`${by} in EC2`);
  if (by === 'attach a disk') model.lentDisks.set(await neighbour.attachDisk(thing), thing.id);
  else if (by === 'stop') {
    await neighbour.stop(thing.id);
    model.noteStop(member);
  } else {
    await neighbour.terminate(thing.id);
    model.noteTermination();
  }
}
