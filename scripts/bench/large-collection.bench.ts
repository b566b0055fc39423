// 10,000 documents made of XQuAD's sentences, read while a small model streams an answer.
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeTalkativeModel } from '../../app/chat/testing/talkative';
import { prepareHome } from '../../app/host/home';
import { attachOrHost } from '../../app/host/ownership';
import { defaultChatSettings } from '../../app/protocol/chat';
import { createClient, type Client } from '../../app/protocol/client';
import { test, tinyCheckpoint } from '../../e2e/harness';

const { TRIBUTARY_REFERENCE = '' } = process.env;
const DOCUMENTS = 10_000;
const SENTENCES_EACH = 12;
const SEARCHES = 60;
const EMBEDDING_MS = 20_000;
const name = 'large';

type Paragraph = { context: string; qas: { question: string }[] };

async function timed(label: string, work: () => Promise<unknown>) {
  const [start, before] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(before);
  const [wall, cpu] = [(performance.now() - start) / 1000, (user + system) / 1e6];
  const peak = Math.round(process.resourceUsage().maxRSS * 1.024e-3);
  console.log(`${label}: ${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, peak so far ${peak} MB`);
}

async function searches(client: Client, label: string, questions: string[]) {
  const times: number[] = [];
  await timed(`${SEARCHES} searches ${label}`, async () => {
    for (const query of questions.splice(0, SEARCHES)) {
      const start = performance.now();
      await client.call('collections.search', { name, query });
      times.push(Math.round(performance.now() - start));
    }
  });
  times.sort((a, b) => a - b);
  console.log(
    `  median ${times[SEARCHES / 2]} ms, 95th percentile ${times[SEARCHES * 0.95 - 1]} ms`,
  );
}

/** Resolves to a function that ends the answer, and prints its longest silence. */
async function startStreaming(client: Client) {
  const settings = { ...defaultChatSettings('tiny'), effort: 'none' as const, seed: 1 };
  const message = { prompt: 'Hello', attachments: [] };
  const { conversation } = await client.call('chat.create', { settings, message });
  const times: number[] = [];
  const stopListening = client.on('chat.text', () => times.push(performance.now()));
  while (times.length === 0) await sleep(50);
  return async () => {
    stopListening();
    const gaps = [...times.slice(1), performance.now()].map((time, at) => time - times[at]!);
    const longest = Math.round(gaps.reduce((a, b) => Math.max(a, b)));
    console.log(`  the chat got ${times.length} tokens, at most ${longest} ms apart`);
    await client.call('chat.stop', { conversation });
  };
}

test('a large collection', async ({ scratch }) => {
  const { data } = JSON.parse(
    readFileSync(join(TRIBUTARY_REFERENCE, 'documents/xquad/xquad.en.json'), 'utf8'),
  );
  const paragraphs: Paragraph[] = data.flatMap((article: { paragraphs: [] }) => article.paragraphs);
  const sentences = paragraphs.flatMap(({ context }) => context.split(/(?<=\.) /));
  const questions = paragraphs.map(({ qas }) => qas[0]!.question);
  const folder = join(scratch, 'documents');
  const pathOf = (at: number) => join(folder, String(at % 100), `${at}.txt`);
  let seed = 1;
  const sentence = () => sentences[(seed = (seed * 48271) % 2147483647) % sentences.length];
  for (let at = 0; at < DOCUMENTS; at++) {
    mkdirSync(join(pathOf(at), '..'), { recursive: true });
    writeFileSync(pathOf(at), Array.from({ length: SENTENCES_EACH }, sentence).join(' '));
  }

  const { channel, host } = await attachOrHost(prepareHome(join(scratch, 'home')), {
    resumesWork: true,
  });
  const client = createClient(channel);
  const update = () => client.call('collections.update', { name });
  try {
    mkdirSync(join(scratch, 'model'));
    const model = writeTalkativeModel(tinyCheckpoint, join(scratch, 'model'), 1_000_000);
    await client.call('models.install', {
      name: 'tiny',
      source: { kind: 'folder', folder: model },
      drives: [],
    });
    await client.call('models.wait', { name: 'tiny' });
    let endChat = await startStreaming(client);
    await client.call('collections.add', { name, folder });
    await timed('Searchable by words', update);
    await endChat();
    await searches(client, 'by words', questions);
    appendFileSync(pathOf(1), ' One more sentence.');
    await timed('An update with one change', update);
    rmSync(pathOf(2));
    await timed('An update with one deletion', update);

    await client.call('embedding.install', {});
    endChat = await startStreaming(client);
    await timed('Embedding beside the chat', () => sleep(EMBEDDING_MS));
    await endChat();
    await searches(client, 'by both, while embedding', questions);
    console.log(await client.call('collections.list'));
  } finally {
    await host?.stop();
  }
});
