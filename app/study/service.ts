import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostContext, Service } from '../base/context';
import { migrate } from '../base/database';
import { Mutex } from '../base/mutex';
import { Statements } from '../base/statements';
import type { BatchService } from '../batch/service';
import type { Collection } from '../collections/collection';
import type { CollectionsService } from '../collections/service';
import { writer } from '../collections/threads';
import type { ModelsService } from '../models/service';
import type { JobSpec, JobSummary } from '../protocol/batch';
import { errorMessage } from '../protocol/messages';
import type { studyCalls } from '../protocol/study';
import { entrySchema, requestLine, studyLimits, studySpec } from './request';

const MIGRATIONS = [
  `CREATE TABLE studies (job TEXT PRIMARY KEY, collection TEXT NOT NULL);
   -- The requests whose answers are not in the catalogue yet, and the text that each was about.
   CREATE TABLE study_requests (
     job TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
     position INTEGER NOT NULL,
     hash TEXT NOT NULL,
     PRIMARY KEY (job, position)
   );`,
];

interface Dependencies {
  models: ModelsService;
  batch: BatchService;
  collections: CollectionsService;
}

/** Has ordinary jobs write collections' catalogues, and files each answer as it comes. */
export function startStudy(
  context: HostContext,
  { models, batch, collections }: Dependencies,
): Service<typeof studyCalls> {
  migrate(context.database, 'study', MIGRATIONS);
  const sql = new Statements(context.database);
  const turns = new Mutex();
  const quietly = { signal: new AbortController().signal, report: (): void => {} };
  const ask = batch.handlers;
  const filedAt = new Map<string, number>();

  const studies = (): { job: string; collection: string }[] =>
    sql.all('SELECT job, collection FROM studies ORDER BY rowid');

  async function fileAnswers(job: string, collection: Collection): Promise<void> {
    const open = sql.all<{ position: number; hash: string }>(
      'SELECT * FROM study_requests WHERE job = ?',
      job,
    );
    const answers = batch.answersAt(
      job,
      open.map(({ position }) => position),
    );
    const waiting = open.filter(({ position }) => answers.has(position));
    if (waiting.length === 0) return;
    const entries = waiting.flatMap(({ position, hash }) => {
      const entry = parseEntry(answers.get(position)!);
      return entry ? [{ hash, entry }] : [];
    });
    await collection.use((index) => writer.run('storeEntries', { index, entries }));
    sql.run(
      'DELETE FROM study_requests WHERE job = ? AND position IN (SELECT value FROM json_each(?))',
      job,
      JSON.stringify(waiting.map(({ position }) => position)),
    );
    collections.grew(collection);
  }

  /** A job holds its documents' text, so it goes with its collection. */
  async function reconcile(): Promise<void> {
    for (const { job, collection: id } of studies()) {
      const collection = collections.all().find((each) => each.id === id);
      const exists = batch.summaryOf(job) !== undefined;
      if (collection && exists) {
        await fileAnswers(job, collection);
        continue;
      }
      if (exists) await ask['batch.delete']({ job }, quietly);
      sql.run('DELETE FROM studies WHERE job = ?', job);
    }
  }

  function reconcileLater(): void {
    turns.run(reconcile).catch((error: unknown) => {
      context.log(`A study's answers were not filed: ${errorMessage(error)}`);
    });
  }

  async function latestJob({ id }: Collection): Promise<JobSummary | null> {
    await reconcile();
    const job = studies().findLast(({ collection }) => collection === id)?.job;
    return job === undefined ? null : (batch.summaryOf(job) ?? null);
  }

  /** The requests are in a file only while a job is made of them. */
  function withRequests<Result>(
    collection: Collection,
    modelName: string,
    work: (spec: JobSpec, hashes: string[]) => Result | Promise<Result>,
  ): Promise<Result | null> {
    const model = models.get(modelName);
    return collection.use(async (index) => {
      const documents = await writer.run('unstudied', { index, ...studyLimits(model) });
      if (documents.length === 0) return null;
      const path = join(collection.store, 'study.jsonl');
      try {
        await writeFile(path, documents.map(requestLine));
        const hashes = documents.map(({ hash }) => hash);
        return await work(studySpec(collection.name, model, path), hashes);
      } finally {
        await rm(path, { force: true });
      }
    });
  }

  async function start(
    collection: Collection,
    model: string,
    signal: AbortSignal,
  ): Promise<JobSummary | null> {
    const earlier = await latestJob(collection);
    if (earlier && !['done', 'cancelled'].includes(earlier.state)) {
      await ask['batch.resume']({ job: earlier.id }, quietly);
      return latestJob(collection);
    }
    const created = await withRequests(collection, model, async (spec, hashes) => {
      const { id } = await ask['batch.create']({ ...spec, trial: false }, { ...quietly, signal });
      sql.transaction(() => {
        batch.forgetInput(id);
        sql.run('INSERT INTO studies VALUES (?, ?)', id, collection.id);
        const insert = 'INSERT INTO study_requests SELECT ?, key, value FROM json_each(?)';
        sql.run(insert, id, JSON.stringify(hashes));
      });
      return id;
    });
    return created === null ? null : latestJob(collection);
  }

  collections.onRemoval(() => turns.run(reconcile));
  const stopListening = context.on('batch.changed', ({ id, succeeded }) => {
    if (filedAt.get(id) === succeeded || !studies().some(({ job }) => job === id)) return;
    filedAt.set(id, succeeded);
    reconcileLater();
  });
  reconcileLater();

  return {
    handlers: {
      'study.preview': ({ name, model }, call) =>
        turns.run(() =>
          withRequests(collections.get(name), model, (spec) => ask['batch.preview'](spec, call)),
        ),
      'study.start': ({ name, model }, { signal }) =>
        turns.run(() => start(collections.get(name), model, signal)),
      'study.job': ({ name }) => turns.run(() => latestJob(collections.get(name))),
    },
    async stop() {
      stopListening();
      await turns.idle();
    },
  };
}

/** A result that was imported from a cluster can be anything. */
function parseEntry(answer: string): ReturnType<typeof entrySchema.parse> | undefined {
  try {
    return entrySchema.parse(JSON.parse(answer));
  } catch {
    return undefined;
  }
}
