// Versions of modules and providers, and Terraform's constraints on them.

function partsOf(version: string): number[] {
  return version
    .replace(/^v|[-+].*/g, '')
    .split('.')
    .map(Number);
}

export function compareVersions(a: string, b: string): number {
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  return [0, 1, 2].map((at) => (ours[at] ?? 0) - (theirs[at] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** @param constraint Such as `>= 5.0, != 5.3.1` or `~> 6.2`. */
export function meets(version: string, constraint: string): boolean {
  return constraint.split(',').every((limit) => {
    const [, operator = '=', wanted = ''] = /^\s*(~>|[<>!]=|[<>=])?\s*v?(\S*)/.exec(limit) ?? [];
    const [order, found, bound] = [compareVersions(version, wanted), partsOf(version), partsOf(wanted)];
    if (operator === '~>')
      return order >= 0 && bound.slice(0, Math.max(1, bound.length - 1)).every((part, at) => part === found[at]);
    if (operator === '!=') return order !== 0;
    return operator.includes(order === 0 ? '=' : order > 0 ? '>' : '<');
  });
}
