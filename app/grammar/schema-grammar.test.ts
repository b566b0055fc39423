import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { JsonSchema } from './json-schema';
import { loadLibrary } from './library';
import { schemaGrammar } from './schema-grammar';

const grammarOf = (schema: object) => schemaGrammar(new JsonSchema(JSON.stringify(schema)));

/** Those of the texts that the schema's grammar takes. */
async function accepted(schema: object, texts: string[]) {
  const { Grammar, Testings } = await loadLibrary();
  const grammar = await Grammar.fromEBNF(grammarOf(schema));
  const verdicts = await Promise.all(
    texts.map((text) => Testings.isGrammarAcceptString(grammar, text)),
  );
  grammar.dispose();
  return texts.filter((_, index) => verdicts[index]);
}

const string = { type: 'string' };
const tree = { properties: { children: { type: 'array', items: { $ref: '#' } } } };

describe('a grammar takes what satisfies its schema, and nothing else', () => {
  test.each<[string, object, string[], string[]]>([
    [
      'optional properties',
      { properties: { a: string, b: { type: 'null' }, c: string }, required: ['b'] },
      ['{"b": null}', '{"a": "x", "b": null, "c": ""}'],
      ['{}', '{"a": "x"}', '{, "b": null}', '{"b": null, }'],
    ],
    [
      'odd names',
      { properties: { 'é"\\': { const: 'a\n"' } }, required: ['é"\\', 'other'] },
      ['{"é\\"\\\\": "a\\n\\"", "other": [1, {}]}'],
      ['{"é"\\": "a\\n\\"", "other": 1}'],
    ],
    [
      'a map',
      { additionalProperties: { type: 'integer' } },
      ['{}', '{"a": 1, "b": -2}'],
      ['{"a": 1.5}'],
    ],
    [
      'lengths',
      { minLength: 2, maxLength: 3 },
      ['"é中"', '"a\\n\\""', '"a\\ud83d\\ude00"'],
      ['"a"', '"abcd"', '"a\tb"', '"\\ud83d\\ude00"'],
    ],
    [
      'counts',
      { items: { enum: [1, 'a'] }, minItems: 1, maxItems: 2 },
      ['[1]', '["a", 1]'],
      ['[]', '[1, 1, 1]', '[2]'],
    ],
    [
      'a tuple',
      { prefixItems: [string, { type: 'boolean' }], items: false },
      ['["", true]'],
      ['[true, ""]', '["", true, 1]'],
    ],
    ['an enum beside a type', { type: 'string', enum: ['a', 1] }, ['"a"'], ['1']],
    ['a pattern', { pattern: '^[A-Zä-ü]{2}-.+$' }, ['"Aö-中\\""'], ['"Aa-1"', '"AB-"', '"AB-""']],
    ['a pattern without anchors', { pattern: '\\d' }, ['"a1b"'], ['"ab"']],
    ['a pattern and a length', { pattern: '^[a-z]+$', maxLength: 2 }, ['"ab"'], ['"abc"', '""']],
    [
      'dates',
      { format: 'date' },
      ['"2024-02-29"', '"2000-02-29"', '"1999-12-31"'],
      ['"2023-02-29"', '"1900-02-29"', '"2024-04-31"'],
    ],
    ['recursion', tree, ['{"children": [{}, {"children": []}]}'], ['{"children": [1]}']],
    [
      'allOf',
      {
        allOf: [
          { type: 'number', minimum: 2 },
          { type: 'integer', maximum: 3 },
        ],
      },
      ['2', '3'],
      ['1', '2.5', '4'],
    ],
    [
      'oneOf',
      { properties: { a: string, b: string }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
      ['{"a": ""}', '{"b": ""}'],
      ['{}', '{"a": "", "b": ""}'],
    ],
    [
      "draft 4's bounds",
      { $schema: 'http://json-schema.org/draft-04/schema#', minimum: 0, exclusiveMinimum: true },
      ['0.5', '12'],
      ['0', '0.0', '-1'],
    ],
  ])('%s', async (_, schema, good, bad) => {
    expect(await accepted(schema, [...good, ...bad])).toEqual(good);
  });

  test('ranges of numbers', async () => {
    const hundredths = fc.oneof(
      fc.integer({ min: -300, max: 300 }),
      fc.integer({ min: -15_000, max: 150_000 }),
    );
    const property = fc.asyncProperty(
      fc.constantFrom('integer', 'number'),
      hundredths,
      hundredths,
      async (type, a, b) => {
        const [low, high] = [Math.min(a, b), Math.max(a, b) + 101];
        const [minimum, exclusiveMaximum] = [low / 100, high / 100];
        const near = [low, high, 0].flatMap((at) =>
          [-100, -1, 0, 1, 10].map((step) => (at + step) / 100),
        );
        const values = [...near, ...near.map(Math.round), (low + high) / 200].map(String);
        const fits = (value: number) =>
          value >= minimum &&
          value < exclusiveMaximum &&
          (type === 'number' || Number.isInteger(value));
        expect(await accepted({ type, minimum, exclusiveMaximum }, values)).toEqual(
          values.filter((text) => fits(Number(text))),
        );
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });
});

test.each<[object, string]>([
  [
    { properties: { tags: { uniqueItems: true } } },
    '"uniqueItems" at #/properties/tags is not supported',
  ],
  [{ items: { not: string } }, '"not" at #/items'],
  [{ pattern: '(?<=a)b' }, '"pattern" at # is not supported'],
  [{ pattern: '(' }, '"pattern" at # is not supported'],
  [{ format: 'ipv6' }, '"format" at #'],
  [{ type: 'text' }, '"type" at # has a value that is not valid'],
  [{ $ref: 'other.json' }, '"$ref" at # points outside'],
  [{ oneOf: [{ type: 'number' }, { type: 'integer' }] }, '"oneOf" at # has choices that overlap'],
  [{ type: 'integer', minimum: 3, maximum: 1 }, 'No answer can satisfy'],
  [Array.from({ length: 200 }).reduce<object>((items) => ({ items }), string), 'over 100 deep'],
])('refuses schema %#, and says why', (schema, message) => {
  expect(() => grammarOf(schema)).toThrow(message);
});
