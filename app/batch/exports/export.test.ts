import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { readXlsx } from 'hucre/xlsx';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test } from 'vitest';
import { testContext } from '../../host/testing/host';
import type { AnswerForm } from '../../protocol/answer-form';
import type { ExportFormat } from '../../protocol/batch';
import { scratchFolder } from '../../testing/folders';
import { failure } from '../result';
import { openBatchStore } from '../storage/store';
import { fileWith, jsonLines, parseLines, read } from '../testing/inputs';
import { importResults } from './cluster';
import { exportJob } from './export';

const reply = (content: string, rest = {}) => ({
  choices: [{ finish_reason: 'stop', message: { content, ...rest } }],
  usage: { prompt_tokens: 9, completion_tokens: 4 },
});

/** A stored job over a table, whose first rows have these answers. */
async function jobWith(
  answers: string[],
  table = 'id,text\n1,one\n2,two\n3,three\n',
  answer: AnswerForm | null = null,
) {
  const store = openBatchStore(testContext());
  const source = { kind: 'table', path: fileWith('in.csv', table), template: '{{text}}' } as const;
  const { columns, requests } = await read(source);
  const id = store.jobs.add({
    name: 'Notes <b>',
    model: 'tiny',
    schedule: { deadline: null, hours: null, mainsOnly: false },
    limits: {},
    columns,
    answer,
    output: null,
    fingerprint: '',
    requests: requests.length,
    sharedTokens: 0,
  });
  await store.requests.add(id, requests, new AbortController().signal);
  store.jobs.setState(id, 'paused');
  answers.forEach((answer, position) => {
    const body = reply(answer, { reasoning_content: 'Hm.' });
    store.results.record(id, position, { status: 200, body, device: 'cpu' });
  });
  async function exported(format: ExportFormat) {
    const path = join(scratchFolder(), 'out');
    await exportJob(store, store.jobs.get(id), { path, format, clusterModel: 'org/model' });
    return readFileSync(path, 'utf8');
  }
  const imported = (lines: unknown[]) =>
    importResults(store, id, fileWith('done.jsonl', jsonLines(lines)));
  return { store, id, exported, imported };
}

test('JSONL has a line of OpenAI Batch output for each finished request', async () => {
  const { store, id, exported } = await jobWith(['Yes']);
  store.results.record(id, 2, failure(400, 'invalid_request', 'Too long'));
  const ids = { id: expect.stringMatching(/^batch_req_/) };
  const request_id = expect.stringMatching(/^req_/);
  const error = { code: 'invalid_request', message: 'Too long' };
  expect(parseLines(await exported('jsonl'))).toEqual([
    {
      ...ids,
      custom_id: 'row-1',
      response: { status_code: 200, request_id, body: reply('Yes', { reasoning_content: 'Hm.' }) },
      error: null,
    },
    {
      ...ids,
      custom_id: 'row-3',
      response: { status_code: 400, request_id, body: { error: expect.objectContaining(error) } },
      error,
    },
  ]);
});

describe('CSV', () => {
  test("has every row with the input's columns, and renames a result column that clashes", async () => {
    const { exported } = await jobWith(['Two\n"lines"'], 'text,Answer\nZoë,-4.5\nb,\n');
    expect(parse(await exported('csv'), { bom: true, columns: true })).toMatchObject([
      {
        text: 'Zoë',
        Answer: '-4.5',
        result_answer: 'Two\n"lines"',
        reasoning: 'Hm.',
        device: 'cpu',
      },
      { text: 'b', custom_id: 'row-2', result_answer: '', completion_tokens: '' },
    ]);
  });

  test('has no cell that could become a formula', async () => {
    const formulas = ['=1+1', '+A1', '-2+3', '@SUM(A1)', ' \t=1', '\r\n=1', '＝1'];
    const { exported } = await jobWith(formulas, `=cmd,text\n${'=A1,x\n'.repeat(formulas.length)}`);
    const [header, ...rows] = parse(await exported('csv'), { bom: true });
    expect(header[0]).toBe("'=cmd");
    expect(rows.map((row) => [row[0], row[3]])).toEqual(
      formulas.map((text) => ["'=A1", `'${text}`]),
    );
  });
});

test('a Markdown report keeps formatting, but an answer cannot act or leave its section', async () => {
  const { exported } = await jobWith([
    '# Title\n\n**Bold** `a<b>`\n\n<script>alert(1)</script>\n\n![x](https://example.com/x.png)',
    '[go](javascript:alert(1)) ![y][ref] <img src=x>\n\n[ref]: https://example.com/y\n\n```c\nopen',
    'Last',
  ]);
  const report = await exported('markdown');
  const tree = fromMarkdown(report);
  expect(JSON.stringify(tree)).not.toMatch(/"type":"(html|image|link|definition)/);
  const headings = tree.children.flatMap((node) =>
    node.type === 'heading' ? [[node.depth, node.children[0].value]] : [],
  );
  expect(headings).toEqual([
    [1, 'Notes <b>'],
    [2, 'row-1'],
    [3, 'Title'],
    [2, 'row-2'],
    [2, 'row-3'],
  ]);
  expect(report).toContain('**Bold** `a<b>`');
});

describe('the cluster round trip', () => {
  const answered = (custom_id: string, body: object) => ({
    id: 'vllm-1',
    custom_id,
    response: { status_code: 200, request_id: 'vllm-batch-1', body },
    error: null,
  });

  test('sends the unfinished requests, and takes back answers and failures', async () => {
    const { store, id, exported, imported } = await jobWith(['Here']);
    store.results.addTokens(id, 1, 0, [5, 6]);
    const sent = parseLines(await exported('cluster'));
    expect(sent).toEqual(
      ['two', 'three'].map((content, index) => ({
        custom_id: `${id}/row-${index + 2}`,
        method: 'POST',
        url: '/v1/chat/completions',
        body: {
          model: 'org/model',
          messages: [{ role: 'user', content }],
          max_tokens: 1024,
          reasoning_effort: 'low',
          seed: expect.any(Number),
        },
      })),
    );

    const refused = {
      response: { status_code: 400, request_id: 'x', body: null },
      error: { error: { message: 'No room' } },
    };
    const lines = [
      answered('row-1', reply('Not wanted')),
      answered(sent[0].custom_id, reply('There', { reasoning: 'Far.' })),
      { custom_id: sent[1].custom_id, ...refused },
    ];
    expect(await imported(lines)).toEqual({ imported: 2, alreadyDone: 1 });
    expect(parse(await exported('csv'), { bom: true, columns: true })).toMatchObject([
      { answer: 'Here', device: 'cpu' },
      { answer: 'There', reasoning: 'Far.', device: 'cluster' },
      { error: 'No room', device: 'cluster' },
    ]);
    expect(store.results.tokens(id, 1)).toEqual([]);

    await imported([answered(sent[1].custom_id, reply('At last'))]);
    expect(store.jobs.get(id)).toMatchObject({ succeeded: 3, failed: 0 });
  });

  test("takes nothing from a file with another job's line, or from an input file", async () => {
    const { store, id, exported, imported } = await jobWith([]);
    const lines = [answered(`${id}/row-1`, reply('Ours')), answered('batch_0/row-2', reply('No'))];
    await expect(imported(lines)).rejects.toThrow(/line 2: "batch_0\/row-2" is not of this job/);
    await expect(imported(parseLines(await exported('cluster')))).rejects.toThrow(
      /line 1: this is not a line of batch output/,
    );
    expect(store.jobs.get(id).succeeded).toBe(0);
  });
});

test('every report says what was skipped, with no row or line beyond the requests', async () => {
  const { store, id, exported } = await jobWith(['Yes', 'No']);
  const first = ['=a.pdf: no text', '![b](c).docx: locked'];
  store.readings.record(id, { skipped: { count: 2, first } });
  const lines = parseLines(await exported('jsonl'));
  expect(lines.map((line) => line.skipped_in_job)).toEqual([first, undefined]);
  const rows = parse(await exported('csv'), { bom: true, columns: true });
  expect(rows.map((row) => row.skipped_in_job)).toEqual([`'${first.join('\n')}`, '', '']);
  const list = fromMarkdown(await exported('markdown')).children.find(
    ({ type }) => type === 'list',
  );
  expect(list.children.map((item) => item.children[0].children)).toMatchObject(
    first.map((value) => [{ type: 'text', value }]),
  );
});

describe('typed answers', () => {
  const properties = {
    id: {},
    error: {},
    due: { $ref: '#/$defs/day' },
    total: {},
    paid: {},
    tags: {},
  };
  const schema = {
    $defs: { day: { format: 'date' } },
    allOf: [{ properties }],
    required: ['total'],
  };
  const form = { kind: 'schema', schema } as const;
  const table = 'id,text\n1,007\n2,12\n3,9\n';
  const written = [
    '{"id": 12345678901234567890, "error": "=1+1", "due": "2024-02-29", "total": -12.5, "paid": false, "tags": ["a"]}',
    '{"id": "_x0041_\\u0001 12345678901234567890", "error": "#N/A", "total": 0.12345678901234566}',
  ];

  test('CSV has a column for each field, and none hides another', async () => {
    const { exported } = await jobWith(written, table, form);
    expect(parse(await exported('csv'), { bom: true, columns: true })).toMatchObject([
      {
        id: '1',
        result_id: '12345678901234567890',
        error: "'=1+1",
        total: '-12.5',
        paid: 'false',
        tags: '["a"]',
        result_error: '',
      },
      { due: '', total: '0.12345678901234566' },
      { total: '' },
    ]);
  });

  test("a workbook's cells keep their types, and none is a formula or an error", async () => {
    const { store, id } = await jobWith(written, table, form);
    const path = join(scratchFolder(), 'out.xlsx');
    await exportJob(store, store.jobs.get(id), { path, format: 'xlsx' });
    const [{ rows, cells = [] }] = (await readXlsx(readFileSync(path), { readStyles: true }))
      .sheets;
    expect(rows.map((row) => row.slice(0, 8))).toEqual([
      ['id', 'text', 'result_id', 'error', 'due', 'total', 'paid', 'tags'],
      [1, '007', '12345678901234567890', '=1+1', new Date('2024-02-29'), -12.5, false, '["a"]'],
      [
        2,
        '12',
        '_x0041_\u0001 12345678901234567890',
        '#N/A',
        null,
        0.12345678901234566,
        null,
        null,
      ],
      [3, '9', null, null, null, null, null, null],
    ]);
    expect([...cells.values()].filter(({ type }) => /formula|error/.test(type))).toEqual([]);
  });

  test('a cluster is given the form, and its answers are checked against it', async () => {
    const { store, id, exported, imported } = await jobWith([], table, form);
    const lines = parseLines(await exported('cluster'));
    expect(lines[0].body.response_format.json_schema.schema).toEqual(schema);
    const contents = ['{"total": 1}', '{"paid": true}', 'One'];
    await imported(
      lines.map(({ custom_id }, at) => ({
        custom_id,
        response: { status_code: 200, body: reply(contents[at]) },
      })),
    );
    expect(store.jobs.get(id)).toMatchObject({ succeeded: 1, failed: 2 });
  });
});
