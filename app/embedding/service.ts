import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { HostContext, Service } from '../base/context';
import { migrate } from '../base/database';
import { Statements } from '../base/statements';
import type { CallContext } from '../protocol/contract';
import {
  DEFAULT_EMBEDDER,
  type EmbedderInfo,
  type EmbedderProgress,
  type EmbedderStatus,
  type embeddingCalls,
} from '../protocol/embedding';
import { errorMessage } from '../protocol/messages';
import type { ModelSource } from '../protocol/models';
import type { SystemService } from '../system/service';
import { Embedder, type Manifest } from './embedder';
import { fetchEmbedder } from './install';

const MIGRATIONS = [
  'CREATE TABLE embedder (id INTEGER PRIMARY KEY, folder TEXT NOT NULL, manifest TEXT NOT NULL)',
];
const ANNOUNCE_MS = 200;

/** The one embedding model, which collections and the API share. */
export interface EmbeddingService extends Service<typeof embeddingCalls> {
  installed(): Embedder | undefined;
}

export function startEmbedding(
  { home, database, emit }: HostContext,
  { system }: { system: SystemService },
): EmbeddingService {
  migrate(database, 'embedding', MIGRATIONS);
  const sql = new Statements(database);
  const root = join(home, 'embedding');
  const [row] = sql.all<{ folder: string; manifest: string }>('SELECT * FROM embedder');
  let embedder = row && new Embedder(join(root, row.folder), JSON.parse(row.manifest) as Manifest);
  let running: { abort: AbortController; ended: Promise<unknown> } | undefined;
  let installing: EmbedderProgress | null = null;
  let problem: string | null = null;

  function status(): EmbedderStatus {
    return { installed: embedder?.manifest.info ?? null, installing, problem };
  }

  function use(next: Embedder | undefined): void {
    const kept = next ? basename(next.folder) : '';
    if (next)
      sql.run('REPLACE INTO embedder VALUES (1, ?, ?)', kept, JSON.stringify(next.manifest));
    else sql.run('DELETE FROM embedder');
    embedder = next;
    for (const name of existsSync(root) ? readdirSync(root) : []) {
      if (name !== kept) rmSync(join(root, name), { recursive: true, force: true });
    }
  }

  async function install(
    source: ModelSource,
    { signal, report }: CallContext<EmbedderProgress>,
  ): Promise<EmbedderInfo> {
    const activity = system.beginActivity('Installing the embedding model');
    let announcedAt = -Infinity;
    const announce = (progress: EmbedderProgress): void => {
      installing = progress;
      if (performance.now() - announcedAt < ANNOUNCE_MS) return;
      announcedAt = performance.now();
      report(progress);
      emit('embedding.changed', status());
    };
    problem = null;
    announce({ doneBytes: 0, totalBytes: 0 });
    try {
      const token = (): string | undefined => system.hubToken();
      const fetched = await fetchEmbedder({ source, root, token, signal, report: announce });
      use(fetched);
      return fetched.manifest.info;
    } catch (error) {
      if (!signal.aborted) problem = errorMessage(error);
      throw error;
    } finally {
      activity.end();
      installing = null;
      emit('embedding.changed', status());
    }
  }

  async function stop(): Promise<void> {
    running?.abort.abort(new Error('The install of the embedding model was stopped.'));
    await running?.ended;
  }

  return {
    installed: () => embedder,
    handlers: {
      'embedding.status': status,
      'embedding.install'({ source }, { signal, report }) {
        if (installing) throw new Error('An embedding model is being installed already.');
        const abort = new AbortController();
        const work = install(source ?? { kind: 'hub', repository: DEFAULT_EMBEDDER.repository }, {
          signal: AbortSignal.any([signal, abort.signal]),
          report,
        });
        running = { abort, ended: Promise.allSettled([work]) };
        return work;
      },
      async 'embedding.remove'() {
        await stop();
        use(undefined);
        problem = null;
        emit('embedding.changed', status());
      },
    },
    stop,
  };
}
