import { isAbsolute } from 'node:path';
import type { HostContext, Service } from '../base/context';
import type { EmbeddingService } from '../embedding/service';
import type { CollectionProgress, collectionsCalls } from '../protocol/collections';
import type { CallContext } from '../protocol/contract';
import { NO_EMBEDDER } from '../protocol/embedding';
import type { SystemService } from '../system/service';
import { Collection } from './collection';
import { requireFolder } from './folder';
import { LooseDocuments } from './loose-documents';
import { Registry } from './registry';
import { searcher } from './threads';

export interface CollectionsService extends Service<typeof collectionsCalls> {
  loose: LooseDocuments;
  /** Throws if there is no such collection. */
  get(name: string): Collection;
  all(): Collection[];
  /** Announces that more of a collection is stored, and has the app embed it. */
  grew(collection: Collection): void;
  /** `erase` is awaited in each removal, for what another service holds of the collection. */
  onRemoval(erase: () => Promise<void>): void;
}

interface Dependencies {
  system: SystemService;
  embedding: EmbeddingService;
}

export function startCollections(
  context: HostContext,
  { system, embedding }: Dependencies,
): CollectionsService {
  const registry = new Registry(context);
  for (const id of registry.abandoned()) registry.erase(id);
  const opened = new Map<string, Collection>();
  const erasers: (() => Promise<void>)[] = [];
  const embedder: EmbeddingService['installed'] = () => embedding.installed();
  const loose = new LooseDocuments(embedder);
  const changed = ({ name }: { name: string }): void =>
    context.emit('collections.changed', { name });
  const surroundings = { home: context.home, system, embedder, changed };

  function get(name: string): Collection {
    const found = registry.find(name);
    if (!found) throw new Error(`There is no collection named "${name}".`);
    if (!opened.has(found.id)) {
      opened.set(found.id, new Collection(found, registry.storeOf(found.id), surroundings));
    }
    return opened.get(found.id)!;
  }

  const all = (): Collection[] => registry.list().map(({ name }) => get(name));

  // Work that nobody waits for leaves its failure as the collection's problem.
  function grew(collection: Collection): void {
    changed(collection);
    if (context.resumesWork) void Promise.allSettled([collection.embed()]);
  }

  function update(collection: Collection, chosen: boolean): ReturnType<Collection['update']> {
    return collection.update(chosen).finally(() => grew(collection));
  }

  /** Cancelling the call ends the wait, and not the work. */
  function watch<Result>(
    work: Promise<Result>,
    progressOf: () => CollectionProgress | null,
    { signal, report }: CallContext<CollectionProgress>,
  ): Promise<Result> {
    const stop = context.on('collections.changed', () => {
      const progress = progressOf();
      if (progress) report(progress);
    });
    return new Promise<Result>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason as Error));
      work.then(resolve, reject);
    }).finally(stop);
  }

  let inUse = embedder();
  const stopListening = context.on('embedding.changed', () => {
    if (inUse === embedder()) return;
    inUse = embedder();
    for (const collection of all()) {
      collection.abandonEmbedding();
      grew(collection);
    }
  });
  if (context.resumesWork) void Promise.allSettled(all().map((each) => update(each, false)));

  return {
    ...{ loose, get, all, grew },
    onRemoval: (erase) => erasers.push(erase),
    handlers: {
      'collections.list': () => Promise.all(all().map((collection) => collection.summarize())),
      'collections.add': ({ name, folder }) => {
        const taken = registry.find(name);
        // The same command goes on with an add that was cut short.
        if (taken?.folder === folder) return;
        if (taken) throw new Error(`"${taken.name}" is already the name of ${taken.folder}.`);
        checkFolder(folder);
        registry.add(name, folder);
        changed({ name });
      },
      'collections.update': ({ name, folder }, call) => {
        const collection = get(name);
        if (folder !== undefined) {
          checkFolder(folder);
          registry.move(collection.id, folder);
          collection.folder = folder;
        }
        const work = update(collection, folder !== undefined);
        return watch(work, () => collection.progress.update, call);
      },
      'collections.embed': ({ name }, call) => {
        const collection = get(name);
        if (!embedder()) throw new Error(NO_EMBEDDER);
        const work = collection.embed().then(() => undefined);
        return watch(work, () => collection.progress.embedding, call);
      },
      'collections.remove': async ({ name }) => {
        const collection = get(name);
        registry.remove(collection.id);
        opened.delete(collection.id);
        await collection.close(`"${collection.name}" was removed.`);
        registry.erase(collection.id);
        changed(collection);
        for (const erase of erasers) await erase();
        context.scrub();
      },
      'collections.search': ({ name, ...search }) => get(name).search(search),
      'collections.catalogue': ({ name, ...page }) =>
        get(name).use((index) => searcher.run('catalogue', { index, ...page })),
      'collections.skipped': ({ name, limit }) =>
        get(name).use((index) => searcher.run('skipped', { index, limit })),
    },
    async stop() {
      stopListening();
      const closed = [...opened.values()].map((each) => each.close('Tributary is stopping.'));
      await Promise.all([...closed, loose.stop()]);
    },
  };
}

function checkFolder(folder: string): void {
  if (!isAbsolute(folder)) throw new Error(`${folder} is not an absolute path.`);
  requireFolder(folder);
}
