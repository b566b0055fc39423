import { format as knownFormats } from '@cfworker/json-schema';
import { errorMessage } from '../protocol/messages';
import {
  branchesOf,
  itemClauses,
  listedValues,
  propertyClauses,
  propertyNames,
  requiredNames,
  tupleOf,
  typesOf,
  type Clauses,
} from './clauses';
import { either, JSON_RULES, literal, repeat, sequence, type Expression } from './ebnf';
import { refusal, type JsonSchema, type TypeName } from './json-schema';
import { numberRange, type Bound } from './number-range';
import { FORMATS, patternText } from './pattern';

const MAX_RULES = 5000;
const MAX_DEPTH = 100;

/** Fixed text on both sides of the JSON. */
export type Margins = readonly [before: string, after: string];

/**
 * A grammar whose texts satisfy the schema. Throws, naming the keyword, if there can be none.
 *
 * The library has a converter of its own, but its ranges are wrong (a maximum of 120 lets in 129,
 * and a minimum of 0 shuts out 0.5), it leaves names unescaped, and it aborts on what it can't do.
 */
export function schemaGrammar(schema: JsonSchema, margins: Margins = ['', '']): string {
  const writer = new GrammarWriter(schema);
  const root = writer.value(schema.including([], schema.root, '#'));
  if (root === null) throw new Error('No answer can satisfy the schema.');
  const [before, after] = margins.map((text) => (text ? [literal(text)] : []));
  return `root ::= ${sequence([...before!, root, ...after!])}\n${writer.rules.join('\n')}${JSON_RULES}`;
}

class GrammarWriter {
  readonly rules: string[] = [];
  /** The rules by the clauses that they stand for, so that a schema may contain itself. */
  private readonly known = new Map<string, { name: Expression; reused: boolean }>();
  private depth = 0;

  constructor(private readonly schema: JsonSchema) {}

  value(clauses: Clauses): Expression {
    const key = JSON.stringify(clauses.map(({ path, anyOf, oneOf }) => [path, !anyOf, !oneOf]));
    const known = this.known.get(key);
    if (known) return Object.assign(known, { reused: true }).name;
    if (this.known.size >= MAX_RULES || this.depth >= MAX_DEPTH) {
      throw new Error(
        `The schema has over ${MAX_RULES} parts, or nests them over ${MAX_DEPTH} deep.`,
      );
    }
    const rule = { name: `value_${this.known.size}` as Expression, reused: false };
    this.known.set(key, rule);
    this.depth++;
    const body = this.choices(clauses);
    this.depth--;
    if (body !== null) this.rules.push(`${rule.name} ::= ${body}`);
    else if (rule.reused)
      throw new Error(`No value can satisfy the schema at ${clauses[0]!.path}.`);
    else rule.name = null;
    return rule.name;
  }

  private choices(clauses: Clauses): Expression {
    const listed = listedValues(this.schema, clauses);
    if (listed) return either(listed.map((value) => literal(JSON.stringify(value))));
    const branches = branchesOf(this.schema, clauses);
    if (branches) return either(branches.map((branch) => this.value(branch)));
    const types = typesOf(clauses);
    return types ? either(types.map((type) => this.typed(type, clauses))) : 'value';
  }

  private typed(type: TypeName, clauses: Clauses): Expression {
    switch (type) {
      case 'object':
        return sequence(['"{"', this.members(clauses), '"}"']);
      case 'array':
        return sequence(['"["', this.items(clauses), '"]"']);
      case 'string':
        return stringOf(clauses);
      case 'integer':
      case 'number':
        return numberRange(type, ...boundsOf(clauses));
      case 'boolean':
        return type;
      case 'null':
        return '"null"';
    }
  }

  /** Properties come in the schema's order. Others are written only if it names none. */
  private members(clauses: Clauses): Expression {
    const valueOf = (name?: string): Expression =>
      this.value(propertyClauses(this.schema, clauses, name));
    const names = propertyNames(clauses);
    if (names.length === 0) return separated(sequence(['string ": "', valueOf()]), 0, Infinity);
    const required = new Set(requiredNames(clauses));
    // What may come from some property on, if it is the first to be written and if it is not.
    let opening: Expression = '""';
    let following: Expression = '""';
    for (const name of names.toReversed()) {
      const member = sequence([literal(`${JSON.stringify(name)}: `), valueOf(name), following]);
      const optional = !required.has(name);
      opening = this.named(either([member, optional ? opening : null]));
      following = this.named(either([sequence(['", "', member]), optional ? following : null]));
    }
    return opening;
  }

  /** A tuple is written whole. */
  private items(clauses: Clauses): Expression {
    const itemAt = (index: number): Expression =>
      this.value(itemClauses(this.schema, clauses, index));
    const min = Math.max(...clauses.map(({ minItems = 0 }) => minItems));
    const max = Math.min(...clauses.map(({ maxItems = Infinity }) => maxItems));
    const fixed = Math.min(max, Math.max(...clauses.map((clause) => tupleOf(clause).length)));
    if (fixed === 0) return separated(itemAt(0), min, max);
    const tuple = Array.from({ length: fixed }, (_, index) => [
      index > 0 ? '", "' : '""',
      itemAt(index),
    ]);
    const rest = repeat(sequence(['", "', itemAt(fixed)]), Math.max(0, min - fixed), max - fixed);
    return sequence([...tuple.flat(), rest]);
  }

  private named(body: Expression): Expression {
    if (body === null) return null;
    const name = `members_${this.rules.length}`;
    this.rules.push(`${name} ::= ${body}`);
    return name;
  }
}

function separated(item: Expression, min: number, max: number): Expression {
  const some = sequence([item, repeat(sequence(['", "', item]), Math.max(0, min - 1), max - 1)]);
  return either([some, min === 0 ? '""' : null]);
}

function stringOf(clauses: Clauses): Expression {
  const min = Math.max(...clauses.map(({ minLength = 0 }) => minLength));
  const max = Math.min(...clauses.map(({ maxLength = Infinity }) => maxLength));
  const shapes = clauses.flatMap(({ pattern, format = '', path }) => {
    const given = pattern === undefined ? [] : [{ keyword: 'pattern', source: pattern, path }];
    const standard = FORMATS.get(format);
    if (standard) return [...given, { keyword: 'format', source: `^${standard}$`, path }];
    if (Object.hasOwn(knownFormats, format))
      throw refusal('format', path, `is not supported for ${format}`);
    return given;
  });
  const [shape] = shapes;
  const quoted = (inside: Expression): Expression => sequence([literal('"'), inside, literal('"')]);
  if (!shape) {
    if (max < Infinity) return quoted(repeat('character', min, max));
    return sequence([literal('"'), repeat('character', min, min), 'text']);
  }
  const second = shapes.find(({ source }) => source !== shape.source);
  if (second)
    throw refusal(second.keyword, second.path, `can't be combined with a "${shape.keyword}"`);
  try {
    return quoted(patternText(shape.source, { min, max }));
  } catch (error) {
    throw refusal(shape.keyword, shape.path, `is not supported: ${errorMessage(error)}`);
  }
}

function boundsOf(clauses: Clauses): [lower: Bound[], upper: Bound[]] {
  // Draft 4 has a flag where later drafts have a second bound.
  const side = (inclusive?: number, exclusive?: number | boolean): Bound[] => [
    ...(inclusive === undefined ? [] : [{ value: inclusive, exclusive: exclusive === true }]),
    ...(typeof exclusive === 'number' ? [{ value: exclusive, exclusive: true }] : []),
  ];
  return [
    clauses.flatMap((clause) => side(clause.minimum, clause.exclusiveMinimum)),
    clauses.flatMap((clause) => side(clause.maximum, clause.exclusiveMaximum)),
  ];
}
