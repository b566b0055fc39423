import { refusal, type Clause, type JsonSchema, type TypeName } from './json-schema';

/** All that one value has to satisfy. */
export type Clauses = readonly Clause[];

const HINTS: [TypeName, (keyof Clause)[]][] = [
  ['object', ['properties', 'required', 'additionalProperties']],
  ['array', ['items', 'prefixItems', 'minItems', 'maxItems']],
  ['string', ['pattern', 'format', 'minLength', 'maxLength']],
  ['number', ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']],
];

function admits({ type }: Clause, name: TypeName): boolean {
  return !type || type.includes(name) || (name === 'integer' && type.includes('number'));
}

/** The types that may be written: those stated, or else those that the keywords speak of. Null is any. */
export function typesOf(clauses: Clauses): TypeName[] | null {
  if (clauses.some(({ type }) => type)) {
    const stated = new Set(clauses.flatMap(({ type = [] }) => type));
    return [...stated].filter((name) => clauses.every((clause) => admits(clause, name)));
  }
  const hinted = HINTS.filter(([, names]) =>
    clauses.some((clause) => names.some((name) => name in clause)),
  );
  return hinted.length > 0 ? hinted.map(([type]) => type) : null;
}

/** The only values allowed, if they are listed. */
export function listedValues(schema: JsonSchema, clauses: Clauses): unknown[] | undefined {
  const listing = clauses.find((clause) => clause.enum ?? 'const' in clause);
  const values = listing && (listing.enum ?? [listing.const]);
  return values?.filter((value) => satisfies(schema, clauses, value));
}

function satisfies(schema: JsonSchema, clauses: Clauses, value: unknown): boolean {
  return clauses.every(({ source }) => schema.problemWith(value, source) === null);
}

export function requiredNames(clauses: Clauses): string[] {
  return clauses.flatMap(({ required = [] }) => required);
}

export function propertyNames(clauses: Clauses): string[] {
  const declared = clauses.flatMap(({ properties = {} }) => Object.keys(properties));
  return [...new Set([...declared, ...requiredNames(clauses)])];
}

/** For a property's value. Without a name, for those of properties that are not declared. */
export function propertyClauses(schema: JsonSchema, clauses: Clauses, name?: string): Clauses {
  return clauses.reduce<Clauses>((all, { properties = {}, additionalProperties = true, path }) => {
    return name !== undefined && Object.hasOwn(properties, name)
      ? schema.including(all, properties[name]!, `${path}/properties/${name}`)
      : schema.including(all, additionalProperties, `${path}/additionalProperties`);
  }, []);
}

export function tupleOf({ items, prefixItems = [] }: Clause): NonNullable<Clause['prefixItems']> {
  return Array.isArray(items) ? items : prefixItems;
}

export function itemClauses(schema: JsonSchema, clauses: Clauses, index: number): Clauses {
  return clauses.reduce<Clauses>((all, clause) => {
    const rest = Array.isArray(clause.items) ? clause.additionalItems : clause.items;
    const own = tupleOf(clause)[index];
    return own === undefined
      ? schema.including(all, rest ?? true, `${clause.path}/items`)
      : schema.including(all, own, `${clause.path}/items/${index}`);
  }, []);
}

/** The ways to satisfy the first `anyOf` or `oneOf`, if there is one. */
export function branchesOf(schema: JsonSchema, clauses: Clauses): Clauses[] | undefined {
  const choice = clauses.find(({ anyOf, oneOf }) => anyOf ?? oneOf);
  if (!choice) return undefined;
  const keyword = choice.anyOf ? 'anyOf' : 'oneOf';
  const rest = clauses.map((clause) =>
    clause === choice ? { ...choice, [keyword]: undefined } : clause,
  );
  const added = (base: Clauses): Clauses[] =>
    choice[keyword]!.map((branch, index) =>
      schema.including(base, branch, `${choice.path}/${keyword}/${index}`),
    );
  if (keyword === 'anyOf') return added(rest);
  const alone = added([]);
  return added(rest).map((branch, index) =>
    alone
      .toSpliced(index, 1)
      .reduce((kept, rival) => keptApart(schema, kept, rival, choice.path), branch),
  );
}

/** A branch of a `oneOf`, narrowed so that nothing written for it satisfies its rival too. */
function keptApart(schema: JsonSchema, branch: Clauses, rival: Clauses, path: string): Clauses {
  if (differ(schema, branch, rival)) return branch;
  if (typesOf(branch)?.every((type) => type === 'object') && !listedValues(schema, branch)) {
    const required = requiredNames(branch);
    const tellsApart = (name: string): boolean =>
      differ(schema, propertyClauses(schema, branch, name), propertyClauses(schema, rival, name));
    if (required.some(tellsApart)) return branch;
    const spare = requiredNames(rival).find((name) => !required.includes(name));
    if (spare !== undefined) {
      return schema.including(
        branch,
        { properties: { [spare]: false } },
        `${path}/oneOf/without/${spare}`,
      );
    }
  }
  throw refusal('oneOf', path, 'has choices that overlap: use "anyOf"');
}

function differ(schema: JsonSchema, own: Clauses, rival: Clauses): boolean {
  const values = listedValues(schema, own);
  if (values) return !values.some((value) => satisfies(schema, rival, value));
  const shared = (type: TypeName): boolean =>
    rival.every((clause) => admits(clause, type === 'number' ? 'integer' : type));
  return typesOf(own)?.some(shared) === false;
}
