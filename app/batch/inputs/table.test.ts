import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fileWith, read } from '../testing/inputs';
import { inspectPath } from './source';

const template = '{{name}} says: {{Review}}';
const table = (text: string | Uint8Array, using = template, name = 'reviews.csv') =>
  read({ kind: 'table', path: fileWith(name, text), template: using });

const clean = 'id,name,review\n1,Zoë,"Good, cheap"\n2,Bob,"Two\nlines"\n3,Cy,"A 5"" nail"\n';
const prompts = {
  'row-1': 'Zoë says: Good, cheap',
  'row-2': 'Bob says: Two\nlines',
  'row-3': 'Cy says: A 5" nail',
};
const separated = (by: string) => clean.replace(/,(?! )/g, by);

describe('gives the same requests as a clean table', () => {
  test.each(
    Object.entries({
      'as it is': clean,
      'a byte-order mark': `\uFEFF${clean}`,
      'UTF-16': Buffer.from(`\uFEFF${separated('\t')}`, 'utf16le'),
      'its header repeated': clean.replace('2,Bob', 'id,name,review\n2,Bob'),
      CRLF: clean.replaceAll('\n', '\r\n'),
      'old Mac line ends': clean.replaceAll('\n', '\r'),
      'no last line end': clean.trimEnd(),
      'blank lines': `\n${clean.replace('\n2', '\n\n   \n2')}\n\n`,
      'rows of bare separators': `${clean},,\n,,\n`,
      semicolons: separated(';'),
      'semicolons, with commas unquoted': separated(';').replace('"Good, cheap"', 'Good, cheap'),
      tabs: separated('\t'),
      'spaces after separators': separated(', '),
      'spaces after a quoted cell': clean.replace('cheap"', 'cheap" '),
      'an unquoted inch mark': clean.replace('"A 5"" nail"', 'A 5" nail'),
      'other header case': clean.replace('id,name,review', 'ID,Name ,REVIEW'),
      'accents as separate characters': clean.normalize('NFD'),
      'a title row': `Customer reviews, May\n\n${clean}`,
      'a title spelled like a column': `Review\n${clean}`,
      'a separator line': `sep=;\n${separated(';')}`,
      'an empty last column': clean.replace(/(review|")\n/g, '$1,\n'),
    }),
  )('%s', async (_, text) => {
    const variant = await table(text);
    expect(variant.prompts).toEqual(prompts);
    expect(variant.bodies).toEqual((await table(clean)).bodies);
  });
});

test('any cells come back from any separator', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab é,;|\t"\n{}$&') });
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(rows, fc.constantFrom(...',;\t|'), async (given, delimiter) => {
    // Such a cell can look just like a stray quote, and is then refused.
    fc.pre(!given.flat().some((text) => text.includes('\n') && text.includes(delimiter)));
    const records = given.map((cells, index) => [String(index), ...cells]);
    const { requests } = await table(
      stringify([['id', 'name', 'review'], ...records], { delimiter }),
    );
    expect(requests.map(({ cells }) => cells)).toEqual(records.map((r) => r.map((c) => c.trim())));
  });
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('keeps an empty cell of a TSV in its column', async () => {
  const { requests } = await table('id\tname\treview\n\t\tGood\n');
  expect(requests[0].cells).toEqual(['', '', 'Good']);
});

test('lists the rows above the header, and gives each row its own line', async () => {
  const { skipped, requests } = await table(`Reviews\n\n${clean}`);
  expect(skipped.first).toEqual([expect.stringMatching(/reviews.csv, line 1: above the header/)]);
  expect(requests.map(({ origin }) => origin.split(', ').at(-1))).toEqual([
    'line 4',
    'line 5',
    'line 7',
  ]);
});

test('a cell of a TSV may open with a quotation', async () => {
  const { prompts } = await table('name\treview\nAda\t"Good" he said\nBo\tFine\n');
  expect(prompts).toEqual({ 'row-1': 'Ada says: "Good" he said', 'row-2': 'Bo says: Fine' });
});

describe('a stray quote', () => {
  const reviews = ['Fine', '"Broke after a day', 'Good', 'Bad', 'the lid is 12"', 'Nice'];
  const numbered = (by: string) => reviews.map((text, at) => `${at + 1}${by}${text}\n`).join('');

  test('stays in its cell of a TSV', async () => {
    const { prompts } = await table(`id\treview\n${numbered('\t')}7\t"A ""b"" c"`, '{{review}}');
    expect(Object.values(prompts)).toEqual([...reviews, 'A "b" c']);
  });

  test.each([
    ['a CSV', 'a.csv', `id,review\n${numbered(',')}`],
    ['a TSV whose rows end early', 'a.tsv', `id\treview\tnote\n${numbered('\t')}`],
    ['a TSV of one column', 'a.tsv', `review\n${reviews.join('\n')}`],
  ])('is named in %s', async (_, name, text) => {
    await expect(table(text, '{{review}}', name)).rejects.toThrow(
      'line 3: a quote opens here and closes on line 6',
    );
  });

  test.each([
    [',', '12 High St\nBath, UK'],
    ['\t', 'def one():\n\treturn 1'],
  ])('is not seen in a cell with a line break and %j', async (by, cell) => {
    const { prompts } = await table(`id${by}review\n1${by}"${cell}"\n`, '{{review}}', 'a.tsv');
    expect(prompts).toEqual({ 'row-1': cell });
  });
});

test.each([
  'id,review,delivery\n1,Good,Late\n3,Nice,Prompt\n4,Bad,Slow\n',
  'id,review,delivery\n\n3,Nice,Prompt\n\n4,Bad,Slow\n',
  'delivery\nLate\nPrompt\nSlow\n',
])('a row of data is never taken for the header in %j', async (text) => {
  await expect(table(text, '{{prompt}}')).rejects.toThrow(
    /line 1 looks like the header, .*{{delivery}}. If the header is line 3/,
  );
});

test.each([
  'By,Ada\n\nid,prompt\n1,Prompt\n',
  ',prompt\n1,Prompt\n',
  'sep=,\nid,prompt\n1,Prompt\n',
])('the header is found in %j', async (text) => {
  expect((await table(text, '{{prompt}}')).prompts).toEqual({ 'row-1': 'Prompt' });
});

test('a header may have a line break, and so may its field', async () => {
  const using = '{{Full\nname}} {{full name}} {{\n"a": 1}}';
  const { prompts } = await table('id,"Full\nname"\n1,Ada\n', using);
  expect(prompts).toEqual({ 'row-1': 'Ada Ada {{\n"a": 1}}' });
});

test('lists a row of units and a last row of totals, and keeps rows that only resemble them', async () => {
  const found = await table(
    'name,kg,price\n,kg,$\nTotal,1,2\n,,n/a\nBo,3,4\nTotal,,6.50\n',
    '{{price}}',
  );
  expect(Object.values(found.prompts)).toEqual(['2', 'n/a', '4']);
  expect(found.skipped.first).toEqual([
    expect.stringMatching(/line 2: a row of units$/),
    expect.stringMatching(/line 6: a row of totals$/),
  ]);
});

test('cells under no name are listed', async () => {
  const { skipped } = await table('name,review,\nAda,Good, cheap\n');
  expect(skipped.first).toEqual([expect.stringMatching(/line 2: cells beyond the last named/)]);
});

test('a table in another encoding is read once that is chosen', async () => {
  const path = fileWith('a.csv', Buffer.from(clean, 'latin1'));
  const source = { kind: 'table', path, template, encoding: 'windows-1252' } as const;
  expect(await inspectPath({ path })).toEqual({ kind: 'table', fields: [] });
  expect((await inspectPath(source)).fields).toEqual(['id', 'name', 'review']);
  expect((await read(source)).prompts).toEqual(prompts);
  await expect(read({ ...source, encoding: 'ansi' })).rejects.toThrow('such as windows-1252');
});

test('a table of one column may hold separators', async () => {
  const found = await table('review\nGood, cheap\nBad; dear\n', '{{review}}');
  expect(found.prompts).toEqual({ 'row-1': 'Good, cheap', 'row-2': 'Bad; dear' });
});

test('a cell is never read as part of the template', async () => {
  const found = await table('name,review\n{{review}},$& $1\n', '\\{{name}} {{name}} {{review}}');
  expect(found.prompts).toEqual({ 'row-1': '{{name}} {{review}} $& $1' });
});

test('a row with nothing for the template fails alone', async () => {
  const { requests } = await table('id,name,review\n1,,\n2,Bob,\n');
  expect(requests.map(({ problem }) => problem)).toEqual([
    'The row has nothing in {{name}}, {{review}}.',
    null,
  ]);
});

test.each([
  [
    'an unquoted separator',
    `${clean}4,Di,Good, cheap\n`,
    /line 6: .* 3 columns, .* has 4. Put quotes/,
  ],
  ['a total below the table', `${clean}Total: 3\n`, /line 6: .* 3 columns, .* has 1/],
  ['a quote left open', `${clean}4,Di,"Good\n5,Ed,Bad\n`, /line 6: a quote is opened/],
  [
    'a missing column',
    'id,name,text\n1,a,b\n',
    /template's {{review}}.*{{id}}, {{name}}, {{text}}/,
  ],
  ['a repeated column', 'name,review,Review\na,b,c\n', /two columns named "review"/],
  ['only a header', 'name,review\n', /holds no requests/],
  ['nothing', '', /reviews.csv is empty/],
  ['another encoding', Buffer.from(clean, 'latin1'), /reviews.csv is not UTF-8/],
])('refuses %s', async (_, text, message) => {
  await expect(table(text)).rejects.toThrow(message);
});

test.each([
  ['under a title', `Reviews, May\n\n${separated(';')}`, ['id', 'name', 'review']],
  ['under a padded title', `Reviews,,\n${clean}`, ['id', 'name', 'review']],
  ['under export details', `By,Ada,\nOn,May,\n,,\n${clean}`, ['id', 'name', 'review']],
  ['above a cell "Prompt"', 'id,delivery\n1,Late\n2,Prompt\n', ['id', 'delivery']],
  ['with line breaks and braces', '"Full\nname",size {cm}\nAda,3\n', ['Full name', 'size cm']],
  ['above a row that is too long', 'name;town\nAda;Bath;Ely\n', ['name', 'town']],
  ['after a column with no name', ',text\n0,a\n1,b\n', ['text']],
  ['of one column with a comma in it', 'review\nGood, cheap\nBad\n', ['review']],
  ['of prompts with commas', 'Prompt\nHi, you\nWell, then\n', ['Prompt']],
])('finds the columns %s before there is a template', async (_, text, fields) => {
  expect(await inspectPath({ path: fileWith('reviews.CSV', text) })).toEqual({
    kind: 'table',
    fields,
  });
});
