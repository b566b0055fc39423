import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHAT_URL, parseRequest } from '../../completion/openai-request';
import { clusterLine } from './cluster-line';

const messages = [{ role: 'user', content: 'Hi' }];
const tools = [{ type: 'function', function: { name: 'add' } }];

test.each([
  ['an empty list of tools', { tools: [], tool_choice: 'auto' }, {}],
  ['a choice among no tools', { tool_choice: 'required' }, {}],
  ['tools', { tools, tool_choice: null }, { tools }],
  ['a top_p of 0', { top_p: 0, temperature: 1 }, { temperature: 0 }],
  ['a user that is no text', { user: 7, model: 'gpt' }, {}],
  [
    'a schema with no name',
    { response_format: { type: 'json_schema', json_schema: { schema: { const: null } } } },
    {
      response_format: {
        type: 'json_schema',
        json_schema: { name: 'answer', schema: { const: null } },
      },
    },
  ],
  [
    'half an emoji, and a null name',
    { messages: [{ role: 'user', content: 'Hi \ud83d', name: null }] },
    { messages: [{ role: 'user', content: 'Hi \ufffd' }] },
  ],
  [
    'a bare tool call',
    {
      messages: [
        { role: 'assistant', tool_calls: [{ function: { name: 'add', arguments: { a: 1 } } }] },
      ],
    },
    {
      messages: [
        {
          role: 'assistant',
          content: '',
          tool_calls: [
            { id: 'add:0', type: 'function', function: { name: 'add', arguments: '{"a":1}' } },
          ],
        },
      ],
    },
  ],
])('%s, which we accept, is written as vLLM accepts it', (_what, given, expected) => {
  const body = { messages, ...given };
  const { url } = parseRequest(CHAT_URL, body);
  const line = clusterLine('job', { customId: 'a', url, body: JSON.stringify(body) }, undefined);
  expect(JSON.parse(line).body).toEqual({ messages, ...expected });
});

test("the documented command has what vLLM's recipe needs to load K3 and to parse its replies", () => {
  const manual = readFileSync(new URL('../../../docs/jobs.md', import.meta.url), 'utf8');
  const [command] = /^.*vllm run-batch(.*\\\n)*.*/m.exec(manual);
  for (const needed of [
    '--trust-remote-code',
    '--tensor-parallel-size 8',
    '--reasoning-parser kimi_k3',
    '--enable-auto-tool-choice --tool-call-parser kimi_k3',
  ]) {
    expect(command).toContain(needed);
  }
  const most = Number(/VLLM_MAX_STOP_STRINGS=(\d+)/.exec(command)[1]);
  const stop = Array(most + 1).fill('.');
  expect(() => parseRequest(CHAT_URL, { messages, stop })).toThrow(/stop/);
});
