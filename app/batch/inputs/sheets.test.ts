import { writeXlsx } from 'hucre';
import { expect, test } from 'vitest';
import { workbookFile } from '../../documents/testing/files';
import { fileWith, read } from '../testing/inputs';
import { inspectPath } from './source';

const saved = async (...sheets) => fileWith('a.xlsx', await workbookFile(...sheets));
const table = (path: string, template: string, sheet?: string) =>
  read({ kind: 'table', path, template, sheet });

test.each(['1900', '1904'])('cells read as people mean them, with dates from %s', async (from) => {
  const day = from === '1900' ? 45360 : 43898;
  const cases = [
    [0.1 + 0.2, 'General', '0.3'],
    [1234.567, '"$"#,##0.00', '1234.567'],
    [4006381333931, '0', '4006381333931'],
    [0.125, '0%', '12.5%'],
    [12, '0"%"', '12'],
    [501, '00000', '00501'],
    [day, 'd-mmm-yy', '2024-03-09'],
    [day + 14.5 / 24, 'm/d/yy h:mm', '2024-03-09 14:30'],
    [14.5 / 24, 'h:mm AM/PM', '14:30'],
    [1.5 + 5 / 86_400, '[h]:mm:ss', '36:00:05'],
    [true, 'General', 'TRUE'],
    [' Two\r\nlines', '@', 'Two\nlines'],
  ];
  const cells = new Map(
    cases.map(([value, numFmt], at) => [`${at + 1},0`, { value, style: { numFmt } }]),
  );
  const sheets = [{ name: 'A', rows: [['value'], ...cases.map(([value]) => [value])], cells }];
  const path = fileWith('a.xlsx', await writeXlsx({ sheets, dateSystem: from }));
  const { prompts } = await table(path, '{{value}}');
  expect(Object.values(prompts)).toEqual(cases.map(([, , text]) => text));
});

test('finds the table under a title, and gives a merged cell to each of its rows', async () => {
  const rows = [
    ['Sales'],
    ['By', 'Ada'],
    [],
    ['town', 'item', 'note'],
    ['Bath', 'nails'],
    [null, 'glue'],
  ];
  const merges = [
    { startRow: 0, endRow: 0, startCol: 0, endCol: 2 },
    { startRow: 4, endRow: 5, startCol: 0, endCol: 0 },
  ];
  const path = await saved({ name: 'Cover', rows: [['Read me']] }, { name: 'May', rows, merges });
  expect((await inspectPath({ path })).fields).toEqual(['town', 'item', 'note']);
  const { requests } = await table(path, '{{town}} {{note}}');
  expect(requests).toMatchObject([
    { origin: `${path}, sheet "May", row 5`, cells: ['Bath', 'nails', ''] },
    { cells: ['Bath', 'glue', ''] },
  ]);
});

test('reads the first sheet that has the columns, or the chosen one, and lists the rest', async () => {
  const month = (name: string, hidden = false) => ({ name, hidden, rows: [['item'], [name]] });
  const cover = { name: 'Cover', rows: [['Read me']] };
  const path = await saved(cover, month('April', true), month('May'), month('June'));
  const { prompts, skipped } = await table(path, '{{item}}');
  expect(prompts).toEqual({ 'row-1': 'May' });
  expect(skipped.first).toEqual(
    ['Cover', 'April', 'June'].map((name) => `${path}, sheet "${name}": the job reads only "May"`),
  );
  expect((await table(path, '{{item}}', 'june')).prompts).toEqual({ 'row-1': 'June' });
  await expect(table(path, '{{item}}', 'July')).rejects.toThrow('only: Cover, April, May, June.');
});

test('a formula reads as its result, and is refused without one', async () => {
  const withFormula = async (formulaResult?: number) => {
    const cells = new Map([['1,0', { formula: '1+1', formulaResult }]]);
    return table(await saved({ name: 'A', rows: [['sum'], [null]], cells }), '{{sum}}');
  };
  expect((await withFormula(2)).prompts).toEqual({ 'row-1': '2' });
  await expect(withFormula()).rejects.toThrow('formula in A!A2 was saved without its result');
});
