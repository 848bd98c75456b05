export interface Ordering {
  /** Every node, each after those it needs. An edge that would close a cycle is ignored. */
  order: string[];
  /** The first cycle met, with its first node repeated at the end. */
  cycle?: string[];
}

export function orderGraph(needs: ReadonlyMap<string, readonly string[]>): Ordering {
  const done = new Set<string>();
  const path = new Set<string>();
  let cycle: string[] | undefined;
  const visit = (node: string): void => {
    if (done.has(node) || !needs.has(node)) return;
    if (path.has(node)) {
      cycle ??= [...[...path].slice([...path].indexOf(node)), node];
      return;
    }
    path.add(node);
    needs.get(node)?.forEach(visit);
    path.delete(node);
    done.add(node);
  };
  for (const node of needs.keys()) visit(node);
  return { order: [...done], cycle };
}

/** Visits each node as soon as those it needs are done, so independent nodes run side by side. */
export async function walkGraph(
  needs: ReadonlyMap<string, readonly string[]>,
  visit: (node: string) => Promise<void>,
): Promise<void> {
  const visits = new Map<string, Promise<void>>();
  for (const node of orderGraph(needs).order) {
    const before = Promise.all((needs.get(node) ?? []).map((needed) => visits.get(needed)));
    visits.set(
      node,
      before.then(() => visit(node)),
    );
  }
  await Promise.all(visits.values());
}
