// How often a search finds the right one of XQuAD's 240 paragraphs, by words, meaning and both.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepareHome } from '../../app/host/home';
import { attachOrHost } from '../../app/host/ownership';
import { createClient, type Client } from '../../app/protocol/client';
import { fromRoot, test } from '../../e2e/harness';

const { TRIBUTARY_REFERENCE = '', LANGUAGES = 'en,de,zh' } = process.env;
const WAYS = ['words', 'meaning', 'both'] as const;
const ARTICLE_PARAGRAPHS = 5;

type Question = { query: string; paragraph: number };
type Xquad = { data: { paragraphs: { context: string; qas: { question: string }[] }[] }[] };

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const percent = (count: number, of: unknown[]) => `${((100 * count) / of.length).toFixed(1)}%`;

async function collect(client: Client, name: string, folder: string, texts: string[]) {
  mkdirSync(folder);
  // A name of letters that no question has, as a file's name is searched too.
  texts.forEach((text, at) => writeFileSync(join(folder, `xq${at}.txt`), text));
  await client.call('collections.add', { name, folder });
  await client.call('collections.update', { name });
  await client.call('collections.embed', { name });
}

async function report(client: Client, label: string, name: string, questions: Question[]) {
  const counts = WAYS.map(() => ({ first: 0, five: 0, fits: 0 }));
  for (const { query, paragraph } of questions) {
    for (const [way, by] of WAYS.entries()) {
      const { passages } = await client.call('collections.search', { name, query, by, limit: 5 });
      const place = passages.findIndex(({ file }) => file === `xq${paragraph}.txt`);
      counts[way]!.first += Number(place === 0);
      counts[way]!.five += Number(place >= 0);
      counts[way]!.fits += Number(passages.some(({ fits }) => fits));
    }
  }
  for (const [way, { first, five, fits }] of counts.entries()) {
    const [inFirst, inFive, fitting] = [first, five, fits].map((count) =>
      percent(count, questions),
    );
    console.log(
      `${label}, ${WAYS[way]}: first ${inFirst}, best five ${inFive}, something fits ${fitting}`,
    );
  }
}

test('finding the right paragraph', async ({ scratch }) => {
  const { channel, host } = await attachOrHost(prepareHome(join(scratch, 'home')), {
    resumesWork: false,
  });
  const client = createClient(channel);
  try {
    await client.call('embedding.install', {});
    for (const language of LANGUAGES.split(',')) {
      const { data }: Xquad = readJson(
        join(TRIBUTARY_REFERENCE, `documents/xquad/xquad.${language}.json`),
      );
      const paragraphs = data.flatMap((article) => article.paragraphs);
      const texts = paragraphs.map(({ context }) => context);
      const questions = paragraphs.flatMap(({ qas }, paragraph) =>
        qas.map(({ question }) => ({ query: question, paragraph })),
      );
      await collect(client, language, join(scratch, language), texts);
      await report(client, language, language, questions);
      if (language !== 'en') continue;

      const reworded = Object.entries<string>(
        readJson(fromRoot('scripts/bench/reworded-questions.json')).questions,
      );
      await report(
        client,
        'Reworded',
        language,
        reworded.map(([at, query]) => ({ query, paragraph: Number(at) })),
      );
      // Here the right result is that nothing fits.
      const kept = 12 * ARTICLE_PARAGRAPHS;
      await collect(client, 'part', join(scratch, 'part'), texts.slice(0, kept));
      await report(
        client,
        'On other subjects',
        'part',
        questions.filter(({ paragraph }, at) => paragraph >= kept && at % 4 === 0),
      );
    }
  } finally {
    await host?.stop();
  }
});
