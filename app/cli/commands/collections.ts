import { Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import { describeCounts, listedLines } from '../../protocol/batch';
import {
  COLLECTION_LIMITS,
  collectionName,
  describeProgress,
  type Catalogue,
  type CollectionProgress,
  type CollectionSummary,
  type Search,
} from '../../protocol/collections';
import { DEFAULT_EMBEDDER } from '../../protocol/embedding';
import { errorMessage } from '../../protocol/messages';
import { describePlace } from '../../protocol/passages';
import { followJob, printPreview } from '../batch/run';
import { integerParser, parsePath, parseSource } from '../options';
import { oneLine, printNote, printResult, printTable, showProgress } from '../output';
import { shareHubToken, withSession, type Session } from '../session';

interface Printing {
  json?: boolean;
}

const SKIPPED_SHOWN = 20;
/** More would keep `add` from returning for many minutes after the words can be searched. */
const EMBEDDED_AT_ONCE = 1000;

const count = (value: number): string => value.toLocaleString('en');

function onProgress(progress: CollectionProgress): void {
  showProgress(describeProgress(progress));
}

async function summaryOf({ client }: Session, name: string): Promise<CollectionSummary> {
  const all = await client.call('collections.list');
  const wanted = collectionName.parse(name);
  const found =
    all.find((each) => each.name === wanted) ??
    all.find((each) => each.name.toLowerCase() === wanted.toLowerCase());
  if (!found) throw new Error(`There is no collection named "${name}".`);
  return found;
}

async function embedIfQuick(session: Session, name: string): Promise<void> {
  const { client, signal } = session;
  const { passages, embedded } = await summaryOf(session, name);
  if (!(await client.call('embedding.status')).installed) return;
  if (passages - embedded <= EMBEDDED_AT_ONCE) {
    return client.call('collections.embed', { name }, { signal, onProgress });
  }
  printNote(
    `${count(passages - embedded)} passages of ${name} are found only by their words so far. ` +
      'The app embeds them while it runs, and so does "tributary collections embed".',
  );
}

async function update(session: Session, name: string, folder?: string): Promise<void> {
  const { client, signal } = session;
  const { read, forgotten } = await client.call(
    'collections.update',
    { name, folder },
    { signal, onProgress },
  );
  const skipped = await client.call('collections.skipped', { name, limit: SKIPPED_SHOWN });
  for (const line of listedLines(skipped)) printNote(`Skipped ${line}`);
  const { documents, passages } = await summaryOf(session, name);
  printResult(
    `${oneLine(name)}: ${count(read)} read, ${count(forgotten)} forgotten, ${count(skipped.count)} skipped. ` +
      `Documents: ${count(documents)}. Passages: ${count(passages)}.`,
  );
  await embedIfQuick(session, name);
}

/** Without a name, every collection. One that fails does not keep the others from their turn. */
function forEach(
  name: string | undefined,
  work: (session: Session, name: string) => Promise<void>,
): Promise<void> {
  return withSession(async (session) => {
    const all = name === undefined ? await session.client.call('collections.list') : [{ name }];
    const failures: string[] = [];
    for (const each of all) {
      session.signal.throwIfAborted();
      await work(session, each.name).catch((error: unknown) => failures.push(errorMessage(error)));
    }
    if (failures.length > 0) throw new Error(failures.join(' '));
  });
}

function list({ json }: Printing): Promise<void> {
  return withSession(async ({ client }) => {
    const all = await client.call('collections.list');
    if (json) return printResult(JSON.stringify(all));
    if (all.length === 0) return printNote('There are no collections.');
    printTable([
      ['NAME', 'DOCUMENTS', 'PASSAGES', 'EMBEDDED', 'STUDIED', 'SKIPPED', 'FOLDER'],
      ...all.map(({ name, documents, passages, embedded, studied, skipped, folder }) => [
        name,
        ...[documents, passages, embedded, studied, skipped].map(count),
        oneLine(folder),
      ]),
    ]);
    for (const { name, problem } of all) if (problem) printNote(`${name}: ${problem}`);
  });
}

function search(
  name: string,
  query: string,
  options: Printing & Pick<Search, 'limit' | 'by'>,
): Promise<void> {
  const { limit, by, json } = options;
  return withSession(async ({ client, signal }) => {
    if (query.trim() === '') throw new Error('The query is empty.');
    const { passages, notes } = await client.call(
      'collections.search',
      { name, query, limit, by },
      { signal },
    );
    notes.forEach(printNote);
    if (!passages.some(({ fits }) => fits)) printNote(`Nothing in ${name} fits that well.`);
    if (json)
      return printResult(
        JSON.stringify(passages.map(({ file, page, text }) => ({ file, page, text }))),
      );
    for (const [at, passage] of passages.entries()) {
      printResult(`${at + 1}. ${oneLine(describePlace(passage))}\n${oneLine(passage.text)}\n`);
    }
  });
}

function catalogue(name: string, { json }: Printing): Promise<void> {
  return withSession(async ({ client }) => {
    const documents: Catalogue['documents'] = [];
    const limit = COLLECTION_LIMITS.cataloguePage;
    for (let offset = 0; offset === documents.length; offset += limit) {
      documents.push(
        ...(await client.call('collections.catalogue', { name, offset, limit })).documents,
      );
    }
    if (json)
      return printResult(JSON.stringify(documents.map(({ file, entry }) => ({ file, ...entry }))));
    for (const { file, entry } of documents) {
      const lines = entry
        ? [entry.title, entry.summary, entry.keywords.join(', '), ...entry.questions]
        : [];
      printResult([file, ...lines].map(oneLine).join('\n  '));
    }
  });
}

function study(
  name: string,
  { model, dryRun }: { model: string; dryRun?: boolean },
): Promise<void> {
  return withSession(async (session) => {
    const { client, signal } = session;
    await update(session, name);
    // This files what an earlier run had answered.
    await client.call('study.job', { name });
    const preview = await client.call('study.preview', { name, model }, { signal });
    if (!preview) return printResult('Every document has been studied.');
    printPreview(preview);
    const job = dryRun ? null : await client.call('study.start', { name, model }, { signal });
    if (!job) return;
    const end = await followJob(session, job.id);
    await client.call('study.job', { name });
    if (end.state === 'paused') throw new Error(`Paused with ${describeCounts(end)}.`);
    printResult(`${describeCounts(end)}.`);
    await embedIfQuick(session, name);
  });
}

function installModel(source: string): Promise<void> {
  return withSession(async (session) => {
    const { client, signal } = session;
    await shareHubToken(session);
    const { name, bytes } = await client.call(
      'embedding.install',
      { source: parseSource(source) },
      {
        signal,
        onProgress: ({ doneBytes, totalBytes }) =>
          showProgress('Installing', doneBytes / (totalBytes || 1)),
      },
    );
    printResult(`Installed ${oneLine(name)} (${prettyBytes(bytes)}).`);
    for (const each of await client.call('collections.list'))
      await embedIfQuick(session, each.name);
  });
}

export function addCollectionsCommands(program: Command): void {
  const group = program.command('collections').description('search folders of your own documents');
  const command = (usage: string, description: string): Command =>
    group.command(usage).description(description);
  const asJson = ['--json', 'print one JSON array'] as const;
  group
    .command('list', { isDefault: true })
    .description('list the collections')
    .option(...asJson)
    .action(list);
  command('add <name>', 'read a folder, and return once it can be searched')
    .argument('<folder>', 'it is never written to', parsePath)
    .action((name: string, folder: string) =>
      withSession(async (session) => {
        await session.client.call('collections.add', { name, folder });
        await update(session, name);
      }),
    );
  command('update [name]', 'read what has changed, and forget what is deleted')
    .option('--folder <folder>', 'where the documents are now', parsePath)
    .action((name: string | undefined, { folder }: { folder?: string }) => {
      if (folder && name === undefined)
        throw new Error('Name the collection that --folder is for.');
      return forEach(name, (session, each) => update(session, each, folder));
    });
  command('remove <name>', "erase a collection's text, and leave its folder alone").action(
    (name: string) => withSession(({ client }) => client.call('collections.remove', { name })),
  );
  command('search <name> <query>', 'print the best passages')
    .option('--limit <n>', 'how many', integerParser(1, COLLECTION_LIMITS.found), 10)
    .addOption(
      new Option('--by <way>', 'what to compare')
        .choices(['words', 'meaning', 'both'])
        .default('both'),
    )
    .option(...asJson)
    .action(search);
  command('skipped <name>', 'list every file that was not read, with the reason').action(
    (name: string) =>
      withSession(async ({ client }) => {
        const skipped = await client.call('collections.skipped', {
          name,
          limit: COLLECTION_LIMITS.files,
        });
        for (const line of listedLines(skipped)) printResult(oneLine(line));
      }),
  );
  command('study <name>', 'have a model catalogue the new and changed documents, as a job')
    .requiredOption('--model <name>', 'an installed model')
    .option('--dry-run', 'only say how long it would take')
    .action(study);
  command('catalogue <name>', "print each document's title, summary, keywords and questions")
    .option(...asJson)
    .action(catalogue);
  command('embed [name]', 'make every passage searchable by meaning').action((name?: string) =>
    forEach(name, ({ client, signal }, each) =>
      client.call('collections.embed', { name: each }, { signal, onProgress }),
    ),
  );
  command('install-model', 'install the embedding model that search by meaning needs')
    .argument('[source]', 'a Hub id or a folder', DEFAULT_EMBEDDER.repository)
    .action(installModel);
  command('remove-model', 'delete the embedding model').action(() =>
    withSession(({ client }) => client.call('embedding.remove')),
  );
}
