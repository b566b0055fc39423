import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, mkdir, rename, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sha256 } from '../base/files';
import { sum, sumBy } from '../base/numbers';
import { openFolderSource } from '../checkpoint/folder-source';
import { describeSource, type CheckpointSource } from '../checkpoint/source';
import { openHubSource } from '../download/hub-source';
import type { EmbedderProgress } from '../protocol/embedding';
import type { ModelSource } from '../protocol/models';
import { Embedder, hashOfFile, type Manifest } from './embedder';
import { readSpec, TOKENIZER, WEIGHTS } from './spec';

const FILES = [TOKENIZER, WEIGHTS];

/** No question here has to do with any passage. */
const UNRELATED = {
  questions: [
    'When does the lease on the warehouse end?',
    'How many moons does Neptune have?',
    'Who conducted the first performance?',
  ],
  passages: [
    'Knead the dough for ten minutes, cover it, and let it rise in a warm place until it has doubled.',
    'The goalkeeper saved two penalties in the second half, and the visitors held on for a draw.',
    'Patients in the second group took the drug twice daily, and their blood pressure fell slightly.',
  ],
};

interface Install {
  source: ModelSource;
  /** Holds each model in a folder of its own. */
  root: string;
  token: () => string | undefined;
  signal: AbortSignal;
  report: (progress: EmbedderProgress) => void;
}

function open(
  { token, signal }: Install,
  source: ModelSource,
  folder = '',
): Promise<CheckpointSource> {
  return source.kind === 'hub'
    ? openHubSource({ ...source, folder }, signal, token)
    : openFolderSource(join(source.folder, folder));
}

async function fetchFiles(
  install: Install,
  source: CheckpointSource,
  target: string,
): Promise<number> {
  const { signal, report } = install;
  const totalBytes = sumBy(FILES, (name) => source.files.get(name)!);
  let earlier = 0;
  for (const name of FILES) {
    const path = join(target, name);
    let doneBytes = earlier + ((await stat(path).catch(() => undefined))?.size ?? 0);
    const onBytes = (count: number): Promise<void> =>
      Promise.resolve(
        report({ doneBytes: Math.min((doneBytes += count), totalBytes), totalBytes }),
      );
    await onBytes(0);
    await source.check?.(name, signal);
    await source.download?.(name, path, { signal, onBytes });
    if (source.origin.kind === 'folder') {
      await rm(path, { force: true });
      await copyFile(join(source.origin.folder, name), path, constants.COPYFILE_FICLONE);
    }
    earlier += source.files.get(name)!;
  }
  return totalBytes;
}

/** Models differ widely in this, and a search needs it to tell when nothing fits. */
async function measureUnrelated(embedder: Embedder): Promise<number> {
  const questions = await Promise.all(UNRELATED.questions.map((text) => embedder.embedQuery(text)));
  const passages = await Promise.all(UNRELATED.passages.map((text) => embedder.embedPassage(text)));
  const cosines = questions.flatMap((question) =>
    passages.map((passage) => sum([...passage.map((value, at) => value * question[at]!)])),
  );
  if (cosines.some(Number.isNaN)) throw new Error('The embedding model gives no numbers.');
  return sum(cosines) / cosines.length;
}

/** Fetches a model into a new folder and tries it. */
export async function fetchEmbedder(install: Install): Promise<Embedder> {
  const { root, signal } = install;
  const source = await open(install, install.source);
  const spec = await readSpec(source, (name) => open(install, source.origin, name), signal);
  const partial = join(root, `partial-${sha256(JSON.stringify(source.origin))}`);
  await mkdir(partial, { recursive: true });
  const bytes = await fetchFiles(install, source, partial);
  const hashes: Manifest['hashes'] = {};
  for (const name of FILES) hashes[name] = await hashOfFile(join(partial, name));
  signal.throwIfAborted();
  const folder = join(root, randomUUID());
  await rename(partial, folder);

  const name = basename(describeSource(install.source));
  const info = { name, dimensions: spec.width, maxTokens: spec.maxTokens, bytes };
  const manifest = { id: sha256(JSON.stringify([hashes, spec])), info, spec, hashes, unrelated: 0 };
  const embedder = new Embedder(folder, manifest);
  manifest.unrelated = await measureUnrelated(embedder);
  return embedder;
}
