// Has a release write a data folder, and records what it shows of it and how it goes on.
// Usage: node scripts/pin-release.js BUILT_CHECKOUT NAME
import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';
import { answered, goOn, look, said, WRITTEN_AT as root } from '../app/testing/pinned-folder.js';

const [release, name] = process.argv.slice(2);
if (!name) throw new Error('Usage: node scripts/pin-release.js BUILT_CHECKOUT NAME');
const fixtures = fileURLToPath(new URL('../app/testing/fixtures', import.meta.url));
const target = join(fixtures, 'releases', name);
const [cli, utility] = ['cli', 'utility'].map((entry) => join(release, `out/main/${entry}.js`));
const at = (path) => join(root, path);
const env = { ...process.env, TRIBUTARY_HOME: at('home'), TRIBUTARY_GPU_BACKEND: 'none' };
const model = 'model';

const run = (...args) => execFileSync(process.execPath, [cli, ...args], { env });

/** Only the app's services answer chats, so this plays the shell's part in starting them. */
const SHELL = `data:text/javascript,process.parentPort = {
  postMessage: ({ type }) => console.log(type),
  on: (_, listener) => listener({ data: { type: 'start', hubToken: null }, ports: [] }),
}`;

async function start(...args) {
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [firstLine] = await once(createInterface(child.stdout), 'line');
  return { firstLine, stop: () => child.kill() && once(child, 'exit') };
}

/** Runs `work` against the release, through its socket and its API. */
async function served(work) {
  const services = await start('--import', SHELL, utility);
  const server = await start(cli, 'serve', '--port', '0');
  const socket = connect(at('home/run/host.sock'));
  const lines = createInterface(socket);
  let lastId = 0;
  async function call(name, input) {
    const id = ++lastId;
    socket.write(`${JSON.stringify({ type: 'call', id, name, input })}\n`);
    for await (const [line] of on(lines, 'line')) {
      const message = JSON.parse(line || '{}');
      if (message.id === id && message.type === 'result') return message.value;
      if (message.id === id && message.type === 'error') throw new Error(message.message);
    }
  }
  try {
    return await work(call, server.firstLine);
  } finally {
    socket.destroy();
    await server.stop();
    await services.stop();
  }
}

async function until(holds) {
  while (!(await holds())) await sleep(1);
}

async function writeChats(call) {
  const settings = { model, systemPrompt: '', effort: 'low', temperature: null, topP: null };
  const { conversation, id: first } = await call('chat.create', {
    settings: { ...settings, systemPrompt: 'Be brief.', effort: 'off', seed: 1, maxTokens: 12 },
    message: said('Résumé, please', [{ name: 'river.txt', text: 'It ends in a delta.' }]),
  });
  await answered(call, conversation);
  await call('chat.revise', { turn: first, prompt: 'What is a delta?' });
  await answered(call, conversation);
  await call('chat.send', { conversation, message: said('Why?') });
  await answered(call, conversation);
  await call('chat.rename', { conversation, title: 'Rivers' });

  const cut = await call('chat.create', {
    settings: { ...settings, temperature: 0.8, seed: 5, maxTokens: 100 },
    message: said('Count the tributaries.'),
  });
  const chat = { conversation: cut.conversation };
  await until(async () => (await call('chat.open', chat)).turns[0].tokens > 2);
  await call('chat.stop', chat);
  if ((await answered(call, cut.conversation)).status !== 'stopped') throw new Error('Too late.');
}

async function writeApiBatch(url) {
  const endpoint = '/v1/chat/completions';
  const body = { model, messages: [{ role: 'user', content: 'Hello' }], max_tokens: 8, seed: 3 };
  const requests = [body, { ...body, n: 2 }].map((body, index) =>
    JSON.stringify({ custom_id: `request-${index}`, method: 'POST', url: endpoint, body }),
  );
  const upload = new FormData();
  upload.set('purpose', 'batch');
  upload.set('file', new Blob([requests.join('\n')]), 'requests.jsonl');
  const send = async (path, options) => (await fetch(`${url}/${path}`, options)).json();
  const file = await send('files', { method: 'POST', body: upload });
  const { id } = await send('batches', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ input_file_id: file.id, endpoint, completion_window: '24h' }),
  });
  await until(async () => (await send(`batches/${id}`)).status === 'completed');
}

/** It is paused in the middle of its answers. */
async function writePausedJob(call) {
  writeFileSync(at('lines.txt'), 'Nile\nRhine\nAmazon\n');
  const { id: job } = await call('batch.create', {
    model,
    source: { kind: 'lines', path: at('lines.txt'), template: 'Where is the {{line}}?' },
    settings: { maxTokens: 100, reasoningEffort: 'none', seed: 4 },
    output: at('paused.jsonl'),
  });
  const rows = () => call('batch.rows', { job, positions: [0, 1, 2] });
  await until(async () => (await rows()).some(({ outputTokens }) => outputTokens > 2));
  await call('batch.pause', { job });
}

mkdirSync(root);
try {
  cpSync(join(fixtures, 'store-format-1'), root, { recursive: true });
  run('adopt', at('drive-1'), at('drive-2'));
  writeFileSync(at('table.csv'), 'city,prompt\nBasel,Which river?\nCairo,"Which, and why?"\n');
  run('batch', at('table.csv'), '--model', model, '--out', at('done.csv'), '--max-tokens', '8');
  await served(async (call, url) => {
    const settings = { theme: 'dark', idleUnloadMinutes: 7, savedStateBytes: 150_000 };
    await call('system.changeSettings', settings);
    await call('api.configure', { port: 8700, apiKey: 'not-a-secret' });
    await writeChats(call);
    await writeApiBatch(url);
    await writePausedJob(call);
  });

  // The drives are a fixture already, and the rest belongs to the process.
  const filter = (path) => !/\/(drive-\d|run|logs|.*\.lock|.*-shm)$/.test(path);
  cpSync(root, target, { recursive: true, filter, force: false, errorOnExist: true });
  // This folds the write-ahead log, which is ten times the size, into the database.
  const database = new DatabaseSync(join(target, 'home/tributary.db'));
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
  const expected = await served(async (call, url) => ({
    stored: await look(call, url),
    afterwards: await goOn(call, root),
  }));
  writeFileSync(join(target, 'expected.json'), `${JSON.stringify(expected, null, 1)}\n`);
} finally {
  rmSync(root, { recursive: true });
}
