import { truncateSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { chatLine, fileWith, jsonLines, parseLines, read, textLine } from './testing/inputs';

const openai = (text: string, rest = {}) =>
  read({ kind: 'openai', path: fileWith('in.jsonl', text) }, rest);
const lines = (text: string, template?: string) =>
  read({ kind: 'lines', path: fileWith('in.txt', text), template });

const untidy = (text: string) => `\uFEFF\n${text.replaceAll('\n', ' \r\n  \r\n').trimEnd()}`;

describe('OpenAI Batch lines', () => {
  const clean = jsonLines([chatLine('a', 'Hi'), textLine('b', 'Once', { max_tokens: 3, seed: 7 })]);

  test("the job's settings fill in only what a request leaves out", async () => {
    const { bodies } = await openai(clean, { settings: { temperature: 0.5 } });
    expect(bodies.map((body) => JSON.parse(body))).toEqual([
      {
        messages: [{ role: 'user', content: 'Hi' }],
        seed: expect.any(Number),
        temperature: 0.5,
        max_tokens: 1024,
        reasoning_effort: 'low',
        thinking_token_budget: 256,
      },
      { prompt: 'Once', max_tokens: 3, seed: 7, temperature: 0.5 },
    ]);
  });

  test('a byte-order mark, CRLF and blank lines change nothing', async () => {
    expect((await openai(untidy(clean))).bodies).toEqual((await openai(clean)).bodies);
  });

  test('a JSON array is read as its items on lines would be', async () => {
    const array = JSON.stringify(parseLines(clean), null, 2);
    expect((await openai(untidy(array))).bodies).toEqual((await openai(clean)).bodies);
    await expect(openai(array.replace('"b"', '"a"'))).rejects.toThrow(/item 2: .* on item 1/);
    await expect(openai(array.replace('"a",', '"a"'))).rejects.toThrow(
      /in.jsonl: not a valid JSON array .* on line 4/,
    );
  });

  test("a request's seed depends on its id and the job's seed, and not on its place", async () => {
    const seeds = async (ids: string[], seed = 0) => {
      const { bodies } = await openai(jsonLines(ids.map((id) => chatLine(id, 'Hi'))), {
        settings: { seed },
      });
      return bodies.map((body) => JSON.parse(body).seed);
    };
    const [a, b] = await seeds(['a', 'b']);
    expect(a).not.toBe(b);
    expect(await seeds(['b'])).toEqual([b]);
    expect(await seeds(['b'], 1)).not.toEqual([b]);
  });

  test.each([
    [
      'a repeated id',
      jsonLines([chatLine('a', 'Again')]),
      /in.jsonl, line 3: custom_id "a" is already used on line 1/,
    ],
    ['a missing id', jsonLines([{ url: '/v1/completions' }]), /line 3: custom_id must be a string/],
    ['a line cut short', '{"custom_id": "c", "bo', /line 3: Each line must be one JSON object/],
    ['an array', '[1]', /line 3: Each line must be one JSON object; this one starts "\[1\]"/],
  ])('%s refuses the job', async (_, line, message) => {
    await expect(openai(clean + line)).rejects.toThrow(message);
  });

  test('a request that is wrong in any other way fails alone', async () => {
    const deep = `{"custom_id":"f","url":"/v1/completions","body":${'['.repeat(9999)}${']'.repeat(9999)}}`;
    const wrong = [
      { ...chatLine('c', 'Hi'), url: '/v1/embeddings' },
      { ...chatLine('d', 'Hi'), method: 'GET' },
      chatLine('e', 'Hi', { temperature: 'warm' }),
    ];
    const { requests } = await openai(clean + jsonLines(wrong) + deep);
    const named = [/^url/, /^method/, /^temperature/, /nests/].map((text) =>
      expect.stringMatching(text),
    );
    expect(requests.map(({ problem }) => problem)).toEqual([null, null, ...named]);
  });
});

describe('a prompt per line', () => {
  test('fills the template, and untidy lines change nothing', async () => {
    const { prompts, bodies } = await lines('one\ntwo\n', 'Define {{ Line }}.');
    expect(prompts).toEqual({ 'prompt-1': 'Define one.', 'prompt-2': 'Define two.' });
    expect((await lines(untidy('one\ntwo\n'), 'Define {{line}}.')).bodies).toEqual(bodies);
  });
});

describe('limits', () => {
  test('50,000 requests are taken, and one more is refused', async () => {
    expect((await lines('a\n'.repeat(50_000))).requests).toHaveLength(50_000);
    await expect(lines('a\n'.repeat(50_001))).rejects.toThrow(/more than 50,000 requests/);
  });

  test('a file over 200 MB is refused unread', async () => {
    const path = fileWith('in.jsonl', '');
    truncateSync(path, 8e9);
    await expect(read({ kind: 'openai', path })).rejects.toThrow(/in.jsonl is over 200 MB/);
  });

  test('a small file that a template makes too large is refused', async () => {
    const template = `{{line}}${'x'.repeat(900_000)}`;
    await expect(lines('a\n'.repeat(300), template)).rejects.toThrow(/prompts .* over 200 MB/);
  });
});

test('refuses a missing input, and results that would overwrite the input', async () => {
  const path = fileWith('in.txt', 'a');
  await expect(read({ kind: 'lines', path: `${path}x` })).rejects.toThrow(/in.txtx does not exist/);
  await expect(read({ kind: 'lines', path }, { output: path })).rejects.toThrow(/overwrite/);
});
