// Fills four fields from 30 made-up invoices, half PDF and half Word, into a workbook, on an
// installed model. The app must be closed.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readXlsxObjects } from 'hucre/xlsx';
import { sumBy } from '../../app/base/numbers';
import { pdfFile, wordFile } from '../../app/documents/testing/files';
import { Run } from '../../app/engine/run';
import { TYPED_FILE_TEMPLATE } from '../../app/protocol/answer-form';
import { expect, test } from '../../e2e/harness';
import { modelName } from './installed-model';
import { startJobs } from './typed-jobs';

const INVOICES = 30;
const VENDORS = [
  'Harbour Tools Ltd',
  'Linden Bakery',
  'Okafor & Sons',
  'Blue Finch Print',
  'Nordlicht GmbH',
];
const MONTHS = ['January', 'March', 'June', 'September', 'November', 'December'];

const properties = {
  vendor: { type: 'string' },
  invoice_number: { type: 'string' },
  date: { type: 'string', format: 'date' },
  total: { type: 'number' },
};
const schema = { type: 'object', properties, required: Object.keys(properties) };

/** Writes one, and returns its right answer. */
function writeInvoice(folder: string, index: number) {
  const vendor = VENDORS[index % VENDORS.length]!;
  const number = `INV-${1040 + 37 * index}`;
  const day = `${1 + ((index * 11) % 28)} ${MONTHS[index % MONTHS.length]} 2025`;
  const date = new Date(`${day} UTC`);
  const cents = [1250 + 3719 * index, 8000 + 415 * index];
  const total = (cents[0]! + cents[1]!) / 100;
  const head = [
    vendor,
    `Invoice no. ${number}`,
    `Date: ${index % 3 ? day : date.toISOString().slice(0, 10)}`,
    'Bill to: Meadow School',
  ];
  const lines = [
    ['Goods', (cents[0]! / 100).toFixed(2)],
    ['Delivery', (cents[1]! / 100).toFixed(2)],
    ['Total due (EUR)', total.toFixed(2)],
  ];
  const path = `${String(index).padStart(2, '0')}.${index % 2 ? 'docx' : 'pdf'}`;
  const text = [...head, ...lines.map((cells) => cells.join('   '))].join('\n');
  writeFileSync(
    join(folder, path),
    index % 2 ? wordFile([...head, [['Item', 'Amount'], ...lines]]) : pdfFile([text]),
  );
  return { vendor, invoice_number: number, date, total };
}

test('30 invoices into a workbook', async ({ scratch }) => {
  const [path, output] = [join(scratch, 'invoices'), join(scratch, 'invoices.xlsx')];
  mkdirSync(path);
  const expected = Array.from({ length: INVOICES }, (_, index) => writeInvoice(path, index));

  // With drafts off, a request samples once in its prompt's last step and once in each after it.
  let steps = 0;
  const { sampleNext } = Run.prototype;
  Run.prototype.sampleNext = function (logits) {
    steps++;
    return sampleNext.call(this, logits);
  };
  const { run, stop } = await startJobs();
  const results = await run({
    model: modelName(),
    source: { kind: 'folder', path, template: TYPED_FILE_TEMPLATE },
    settings: { answer: { kind: 'schema', schema }, reasoningEffort: 'none', temperature: 0 },
    output,
  }).finally(stop);

  const { data: rows } = await readXlsxObjects(readFileSync(output), { readStyles: true });
  const tokens = sumBy(results, ({ outputTokens }) => outputTokens);
  const right = (field: keyof typeof properties) =>
    rows.filter((row, at) => row[field]?.valueOf() === expected[at]![field].valueOf()).length;
  console.log(results.map(({ answer }) => answer).join('\n'));
  console.table({
    answered: results.filter(({ state }) => state === 'succeeded').length,
    ...Object.fromEntries(Object.keys(properties).map((field) => [`right ${field}`, right(field)])),
    'tokens in': sumBy(results, ({ promptTokens }) => promptTokens ?? 0),
    'tokens out': tokens,
    steps,
    'fewer steps than tokens (%)': Math.round(100 * (1 - steps / tokens)),
  });
  const typed = {
    vendor: expect.any(String),
    invoice_number: expect.any(String),
    date: expect.any(Date),
    total: expect.any(Number),
  };
  expect(rows).toMatchObject(expected.map(() => typed));
  expect(steps).toBeLessThanOrEqual(0.7 * tokens);
});
