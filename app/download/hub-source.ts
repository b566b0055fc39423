import { conversionError } from '../checkpoint/conversions';
import type { CheckpointSource, Transfer } from '../checkpoint/source';
import { listFiles, pinRevision } from './listing';
import { RemoteFile } from './remote-file';
import { hubSettings, type HubSettings } from './settings';
import { downloadWhole, readWhole } from './whole-file';

const PAGE_ADDRESS = /^(https?:\/\/)?(www\.)?(huggingface|hf)\.co\//i;
const MODEL_ID = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/tree\/([^/?#]+))?\/?(?:[?#].*)?$/;

/** Takes an id, or the address of a model's page as a browser shows it. */
export function parseRepository(text: string): { repository: string; revision?: string } {
  const [, repository, revision] = MODEL_ID.exec(text.trim().replace(PAGE_ADDRESS, '')) ?? [];
  const gguf = /([^/]+\.gguf)(?:\?.*)?$/i.exec(text.trim())?.[1];
  if (gguf && !repository) throw conversionError(text, 'gguf', gguf);
  if (!repository) throw new Error(`"${text}" is not a Hub id, which has the form owner/model.`);
  return { repository, revision: revision && decodeURIComponent(revision) };
}

const uncounted = (signal: AbortSignal): Transfer => ({ signal, onBytes: () => Promise.resolve() });

/**
 * Opens a model on the Hub at one commit. Brief faults are retried; after a longer one, any
 * operation rejects with a `TransientError`. `token` is asked each time, as a user may renew it.
 */
export async function openHubSource(
  wanted: { repository: string; revision?: string; folder?: string },
  signal: AbortSignal,
  token: () => string | undefined,
): Promise<CheckpointSource> {
  const settings = (): HubSettings => hubSettings(token());
  const { repository, revision: linkedRevision = 'main' } = parseRepository(wanted.repository);
  const named = { repository, revision: wanted.revision ?? linkedRevision };
  const pinned = { repository, revision: await pinRevision(settings(), named, signal) };
  const listing = [...(await listFiles(settings(), pinned, signal, wanted.folder))];
  const remotes = new Map(
    listing.map(([name, file]) => [
      name,
      new RemoteFile(settings, { ...pinned, file: file.name }, file),
    ]),
  );

  function remote(name: string): RemoteFile {
    const file = remotes.get(name);
    if (!file) throw new Error(`${repository} has no file ${name}.`);
    return file;
  }

  return {
    origin: { kind: 'hub', ...pinned },
    files: new Map(listing.map(([name, { size }]) => [name, size])),
    read: async (name, signal) => readWhole(remote(name), uncounted(signal)),
    readRange: async (name, offset, target, signal) =>
      remote(name).fill(target, offset, uncounted(signal)),
    download: async (name, path, transfer) => downloadWhole(remote(name), path, transfer),
  };
}
