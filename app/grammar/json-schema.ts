import { dereference, validate, type Schema, type SchemaDraft } from '@cfworker/json-schema';
import { z } from 'zod';
import type { JsonObject } from '../base/json';

const MAX_CHARACTERS = 100_000;
/** The grammar library unrolls what is counted. */
const MAX_COUNT = 1_000_000;

/** Keywords that restrict an answer in a way that a grammar can't. Unknown ones restrict nothing. */
const UNSUPPORTED = [
  '$dynamicRef',
  '$recursiveRef',
  'contains',
  'dependencies',
  'dependentRequired',
  'dependentSchemas',
  'if',
  'maxProperties',
  'minProperties',
  'multipleOf',
  'not',
  'patternProperties',
  'propertyNames',
  'unevaluatedItems',
  'unevaluatedProperties',
  'uniqueItems',
];
const NO_EFFECT: JsonObject = { uniqueItems: false, minProperties: 0 };

export type Subschema = JsonObject | boolean;

const subschema = z.custom<Subschema>(
  (value) => typeof value === 'boolean' || (value instanceof Object && !Array.isArray(value)),
);
const typeName = z.enum(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
export type TypeName = z.output<typeof typeName>;
const least = z.int().min(0).max(MAX_COUNT);
const most = z
  .number()
  .min(0)
  .transform((count) => (count > MAX_COUNT ? Infinity : Math.floor(count)));

const keywords = z
  .object({
    $ref: z.string(),
    type: z.union([typeName.transform((name) => [name]), z.array(typeName)]),
    enum: z.array(z.unknown()),
    const: z.unknown(),
    allOf: z.array(subschema),
    anyOf: z.array(subschema),
    oneOf: z.array(subschema),
    properties: z.record(z.string(), subschema),
    required: z.array(z.string()),
    additionalProperties: subschema,
    items: z.union([subschema, z.array(subschema)]),
    prefixItems: z.array(subschema),
    additionalItems: subschema,
    minItems: least,
    maxItems: most,
    minLength: least,
    maxLength: most,
    pattern: z.string(),
    format: z.string(),
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.union([z.number(), z.boolean()]),
    exclusiveMaximum: z.union([z.number(), z.boolean()]),
  })
  .partial();

/** One schema object, of the several that a value may have to satisfy at once. */
export interface Clause extends z.output<typeof keywords> {
  source: Subschema;
  /** Where it stands, as a JSON pointer. */
  path: string;
}

export function refusal(keyword: string, path: string, problem = 'is not supported'): Error {
  return new Error(`The schema's "${keyword}" at ${path} ${problem}.`);
}

/** A JSON Schema of draft 4 to 2020-12: reads its parts, and checks values against them. */
export class JsonSchema {
  readonly root: JsonObject;
  private readonly draft: SchemaDraft;
  private readonly lookup: Record<string, Schema | boolean>;

  constructor(json: string) {
    if (json.length > MAX_CHARACTERS) {
      throw new Error(`The schema is over ${MAX_CHARACTERS.toLocaleString('en')} characters.`);
    }
    this.root = JSON.parse(json) as JsonObject;
    const numbered = /draft-0(\d)/.exec(String(this.root.$schema))?.[1];
    this.draft = numbered === undefined ? '2020-12' : numbered <= '4' ? '4' : '7';
    this.lookup = dereference(this.root);
  }

  /** What is wrong with a value, or null. */
  problemWith(value: unknown, schema: Subschema = this.root): string | null {
    const cause = validate(value, schema, this.draft, this.lookup).errors.at(-1);
    return cause ? `${cause.instanceLocation}: ${cause.error}` : null;
  }

  /** Adds a schema to `clauses`, with all that its `$ref` and `allOf` bring in. */
  including(clauses: readonly Clause[], source: Subschema, path: string): readonly Clause[] {
    if (source === true || clauses.some((clause) => clause.source === source)) return clauses;
    const clause = this.read(source, path);
    let all: readonly Clause[] = [...clauses, clause];
    if (clause.$ref !== undefined) {
      const target = this.lookup[(source as Schema).__absolute_ref__ ?? clause.$ref];
      if (target === undefined) throw refusal('$ref', path, 'points outside the schema');
      all = this.including(all, target, clause.$ref);
    }
    for (const [index, part] of (clause.allOf ?? []).entries()) {
      all = this.including(all, part, `${path}/allOf/${index}`);
    }
    return all;
  }

  private read(source: JsonObject | false, path: string): Clause {
    if (source === false) return { source, path, type: [] };
    const unsupported = UNSUPPORTED.find(
      (name) => source[name] !== undefined && source[name] !== NO_EFFECT[name],
    );
    if (unsupported) throw refusal(unsupported, path);
    const { data, error } = keywords.safeParse(source);
    if (error)
      throw refusal(String(error.issues[0]!.path[0]), path, 'has a value that is not valid');
    for (const name of ['exclusiveMinimum', 'exclusiveMaximum'] as const) {
      if (typeof data[name] === 'boolean' && this.draft !== '4')
        throw refusal(name, path, 'must be a number');
    }
    return { ...data, source, path };
  }
}
