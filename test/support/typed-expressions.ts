// Seeded random expressions in Terraform's language. Most are of the right types, so that few end in a fault.
import fc from 'fast-check';

const SCALARS = ['string', 'number', 'bool'];
const RECORD = 'object({ a = string, b = number })';
const ITEMS = [...SCALARS, 'string', 'string', RECORD, 'list(string)', 'map(number)'];
const TYPES = [
  ...new Set([...ITEMS, ...ITEMS.flatMap((item) => ['list', 'set', 'map'].map((is) => `${is}(${item})`))]),
];

const nameOf = (type: string): string => `unknown_${type.replace(/\W+/g, '_')}`;

/** Variables that are never given a value, each with its type. */
export const UNKNOWNS: Record<string, string> = Object.fromEntries(
  [...TYPES, 'any', 'tuple([string, number])'].map((type) => [nameOf(type), type]),
);

const LITERALS = {
  string: [
    '""',
    '"a"',
    '"b"',
    '"c"',
    '"a"',
    '"1"',
    '"10"',
    '"2.5"',
    '"true"',
    '"A b"',
    '"é"',
    '"e\\u0301"',
    '"😀"',
    '"a,b"',
    '" x\\n"',
  ],
  number: ['0', '1', '1', '2', '2', '3', '-1', '10', '0.5', '-2.25', '255', '1e3', '12345678901234567890'],
  bool: ['true', 'false'],
};

/**
 * The forms that give a value of each type. `S`, `N` and `B` are any text, number and bool, and `i` a small index. `T`
 * is the type asked for, or that of its items, and `U` some other. `L`, `E` and `M` make a list, a set and a map of a
 * type. `R` is a record, `V` a value of any type, and `k` a likely key. `xT` can use the item of the `for` around it.
 */
const FORMS: Record<string, string[]> = {
  any: `(<B> ? <T> : <T>); (<B> ? <T> : <T>); (<B> ? <T> : null); (<B> ? <T> : <V>); <LT>[<i>]; <MT>[<k>]; <MT>.a; [<T>, <V>][0]
    { a = <T>, b = <V> }.a; element(<LT>, <i>); lookup(<MT>, <k>, <T>); lookup(<MT>, <k>); lookup(<MT>, <S>, null); one(<LT>); one(<ET>)
    coalesce(<T>, <T>); coalesce(null, <T>, <V>); try(<T>, <T>); try(<MT>.c, <T>); nonsensitive(<T>); ephemeralasnull(<T>); "\${<T>}"
    convert(<T>, <type>); convert(<V>, <type>); jsondecode(jsonencode(<T>)); yamldecode(yamlencode(<T>))`,
  string: `"a-\${<S>}"; "\${<S>}\${<N>}\${<B>}"; "%{ if <B> }\${<S>}%{ else }b%{ endif }"; "%{ for x in <LS> }\${x},%{ endfor }"
    tostring(<N>); tostring(<B>); tostring(<S>); upper(<S>); lower(<S>); title(<S>); trimspace(<S>); chomp(<S>); strrev(<S>)
    trim(<S>, <S>); trimprefix(<S>, <S>); trimsuffix(<S>, <S>); substr(<S>, <i>, <i>); replace(<S>, <S>, <S>); indent(2, <S>)
    join(<S>, <LS>); join(",", <ES>); join("", <LN>); format("%s-%d", <S>, <N>); format("%v", <V>); jsonencode(<V>); yamlencode(<V>)
    base64encode(<S>); base64decode(base64encode(<S>)); urlencode(<S>); md5(<S>); sha1(<S>); sha256(<S>); regex("[a-z]", <S>)
    cidrsubnet("10.0.0.0/16", 8, abs(<N>)); cidrhost("10.0.0.0/24", <N>); basename(<S>); dirname(<S>); <R>.a`,
  number: `(<N> + <N>); (<N> - <N>); (<N> * <N>); (<N> / 4); (<N> % 3); (<N> % <N>); (-<N>); length(<LU>); length(<EU>); length(<MU>)
    length(<S>); length(<V>); index(<LU>, <U>); sum(<LN>); sum(<EN>); tonumber(<S>); tonumber(<N>); abs(<N>); ceil(<N>); floor(<N>)
    max(<N>, <N>); min(<LN>...); signum(<i>); parseint(<S>, 16); <R>.b`,
  bool: `(<U> == <U>); (<U> != <U>); (<V> == <V>); (<V> != null); (<N> < <N>); (<N> <= <N>); (<N> > <N>); (<N> >= <N>); (!<B>)
    (<B> && <B>); (<B> || <B>); (length(<LU>) > 0); (length(<EU>) == 0); alltrue(<LB>); anytrue(<LB>); contains(<LU>, <U>)
    contains(<EU>, <U>); can(<V>); tobool(<S>); tobool(<B>); issensitive(<V>); startswith(<S>, <S>); endswith(<S>, <S>); strcontains(<S>, <S>)`,
  list: `tolist(<LT>); tolist(<ET>); concat(<LT>, <LT>); concat(<LT>, <LU>); concat([<LT>, <LT>]...); distinct(<LT>); reverse(<LT>); reverse(<ET>)
    flatten([<LT>, <ET>]); flatten([<T>, [<LT>]]); slice(<LT>, <i>, <i>); slice(<LT>, 0, 1); values(<MT>); coalescelist(<LT>, <LT>)
    chunklist(<LT>, <i>)[0]; matchkeys(<LT>, <LS>, <LS>); <LT>[*]; <ET>[*]; <T>[*]; [for x in <LT> : x]; [for x in <ET> : x if <B>]
    [for k, x in <MT> : x if k != <S>]; [for x in <LU> : <xT>]; [for x in <LT> : x if x != <T>]; setproduct(<LT>, <LU>)[*][0]`,
  'list(string)': `keys(<MU>); compact(<LS>); sort(<LS>); sort(<ES>); split(",", <S>); formatlist("%s!", <LS>); <LR>[*].a; <LR>.*.a; <ER>[*].a
    regexall("[a-z]", <S>); [for k, x in <EU> : jsonencode(k)]`,
  'list(number)': 'range(<i>); range(<i>, 4); range(<i>, <i>, <N>); <LR>[*].b; [for k, x in <LU> : k]',
  'list(list(string))': 'chunklist(<LS>, <i>); setproduct(<LS>, <LS>)',
  'set(list(string))': 'setproduct(<ES>, <LS>)',
  'map(list(string))': 'transpose(<T>); { for x in <LS> : x => x... }',
  set: `toset(<LT>); toset(<ET>); setunion(<ET>, <LT>); setunion(<ET>, <EU>); setintersection(<ET>, <ET>); setsubtract(<ET>, <LT>)`,
  map: `tomap(<MT>); merge(<MT>, <MT>); merge(<MT>, null); merge(<MT>, <MU>); merge([<MT>, <MT>]...); zipmap(<LS>, <LT>)
    zipmap(["a", <S>], [<T>, <T>]); { for k, x in <MT> : k => x if <B> }; { for x in <ES> : x => <xT> }; { (<S>) = <T> }`,
  [RECORD]: 'merge(<R>, { a = <S> })',
};

const formsOf = (name: string): string[] => FORMS[name]?.split(/;|\n/).map((form) => form.trim()) ?? [];

function dice(seed: number) {
  const [chances] = fc.sample(fc.noBias(fc.infiniteStream(fc.noBias(fc.nat(999_999)))), { seed, numRuns: 1 });
  const below = (limit: number): number => chances.next().value % limit;
  const pick = <T>(items: readonly T[]): T => items[below(items.length)];
  const some = (make: (at: number) => string): string =>
    Array.from({ length: below(4) }, (_, at) => make(at)).join(', ');
  return { below, pick, some };
}

/** @param oddities How often in a hundred a part is unknown, and how often it is marked. */
export function typedExpressions(seed: number, count: number, oddities = { unknown: 0, marked: 0 }): string[] {
  const { below, pick, some } = dice(seed);

  function literal(type: string, depth: number, bound?: string): string {
    const [, kind, item] = /^(list|set|map)\((.*)\)$/.exec(type) ?? [];
    const part = (wanted: string): string => expression(wanted, depth - 1, bound);
    if (type === RECORD) return `{ a = ${part('string')}, b = ${part('number')} }`;
    if (!kind) return pick(LITERALS[type]);
    const written =
      kind === 'map' ? `{ ${some((at) => `${'abc'[at]} = ${part(item)}`)} }` : `[${some(() => part(item))}]`;
    return pick([
      kind === 'set' ? `toset(${written})` : written,
      `to${kind}(${written})`,
      `convert(${written}, ${type})`,
      written,
    ]);
  }

  function expression(type: string, depth: number, bound?: string): string {
    if (below(100) < oddities.marked) {
      const inner = expression(type, depth, bound);
      return below(4) > 0 ? `sensitive(${inner})` : `(var.ephemeral ? ${inner} : null)`;
    }
    if (below(100) < oddities.unknown)
      return `var.${nameOf(below(8) === 0 || !TYPES.includes(type) ? pick(['any', 'any', 'tuple([string, number])']) : type)}`;
    const odd = below(100);
    if (odd < 2) return pick(['null', `convert(null, ${type})`]);
    if (odd < 4) return expression(pick(TYPES), depth - 1, bound);
    if (bound === type && odd < 60) return 'x';
    if (depth <= 0 || odd > 85) return literal(type, depth, bound);

    const [, kind = type, item = type] = /^(list|set|map)\((.*)\)$/.exec(type) ?? [];
    const own = [...new Set([...formsOf(kind), ...formsOf(type)])];
    const isGeneral = own.length < 2 ? below(4) > 0 : below(3) === 0;
    const form = pick(isGeneral ? formsOf('any') : own);
    const named = { S: 'string', N: 'number', B: 'bool', R: RECORD, U: pick(ITEMS) };
    const T = isGeneral || form.startsWith('transpose') ? type : item;
    return form.replace(/<([LEMx]?)([SNBRTUV]|type|i|k)>/g, (_, wrapper: string, letter: string) => {
      if (letter === 'type') return type;
      if (letter === 'i') return below(6) > 0 ? pick(['0', '0', '1', '1', '2', '-1']) : expression('number', 0);
      if (letter === 'k') return below(4) > 0 ? pick(['"a"', '"a"', '"b"']) : expression('string', 0);
      const inner = letter === 'V' ? pick(TYPES) : letter === 'T' ? T : named[letter];
      if (wrapper === 'x') return expression(inner, depth - 1, form.includes('<LU>') ? named.U : 'string');
      const wanted = wrapper ? `${{ L: 'list', E: 'set', M: 'map' }[wrapper]}(${inner})` : inner;
      return `(${expression(wanted, depth - 1, bound)})`;
    });
  }
  return Array.from({ length: count }, () => expression(below(3) === 0 ? pick(SCALARS) : pick(TYPES), 1 + below(3)));
}

/** Types as a variable's are written, each with a plain value that mostly fits it. */
export function typedDefaults(seed: number, count: number): { type: string; value: string }[] {
  const { below, pick, some } = dice(seed);
  type Shape = { type: string; value(): string };

  function shape(depth: number): Shape {
    const { type, value } = exactShape(depth);
    return { type, value: () => (below(10) === 0 ? 'null' : below(30) === 0 ? shape(1).value() : value()) };
  }

  function exactShape(depth: number): Shape {
    const kind = pick(
      depth === 0 ? [...SCALARS, 'any'] : ['list', 'set', 'map', 'tuple', 'object', 'object', 'object', 'any'],
    );
    if (SCALARS.includes(kind)) return { type: kind, value: () => pick(LITERALS[kind]) };
    if (kind === 'any') return { type: kind, value: exactShape(below(2)).value };
    const [first, second] = [shape(below(depth)), shape(depth - 1)];
    if (kind === 'tuple')
      return { type: `tuple([${first.type}, ${second.type}])`, value: () => `[${first.value()}, ${second.value()}]` };
    if (kind === 'map')
      return { type: `map(${second.type})`, value: () => `{ ${some((at) => `${'abc'[at]} = ${second.value()}`)} }` };
    if (kind !== 'object') return { type: `${kind}(${second.type})`, value: () => `[${some(second.value)}]` };
    const attributes = Object.entries({ a: first, b: second }).map(([name, { type, value }]) => {
      const written = pick([type, `optional(${type})`, `optional(${type}, ${value()})`]);
      return {
        type: `${name} = ${written}`,
        value: () => (below(written === type ? 30 : 2) === 0 ? '' : `${name} = ${value()}, `),
      };
    });
    return {
      type: `object({ ${attributes.map(({ type }) => type).join(', ')} })`,
      value: () => `{ ${attributes.map(({ value }) => value()).join('')}${pick(['', '', 'c = 1 '])}}`,
    };
  }
  return Array.from({ length: count }, () => shape(1 + below(3))).map(({ type, value }) => ({ type, value: value() }));
}
