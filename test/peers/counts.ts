export function countsOf(lists) {
  return Object.fromEntries(Object.entries(lists).map(([name, things]) => [name, things.length]));
}
