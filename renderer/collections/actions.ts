import { COLLECTION_LIMITS, type CollectionSummary } from '../../app/protocol/collections';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { folderName } from '../shared/format';
import { navigate } from '../shared/navigation';
import { useQuery, type Query } from '../shared/useQuery';

export function useCollections(): Query<CollectionSummary[]> {
  return useQuery('collections.list', undefined, { refreshOn: ['collections.changed'] });
}

export function showCollection(name: string): void {
  navigate({ screen: 'collections', id: name });
}

/** A failure arrives as the collection's problem. */
export function updateCollection(name: string): void {
  void Promise.allSettled([client.call('collections.update', { name })]);
}

/** Asks for a folder, and names the collection after it. Resolves before it is read. */
export async function addCollection(): Promise<string | undefined> {
  const [folder] = await bridge.pickFolders({ title: 'Choose a folder of documents' });
  if (!folder) return undefined;
  const all = await client.call('collections.list');
  const base =
    folderName(folder)
      .normalize()
      .replace(/\p{Cc}/gu, ' ')
      .slice(0, COLLECTION_LIMITS.nameCharacters - 5)
      .trim() || 'Documents';
  const isTaken = (name: string): boolean =>
    all.some((each) => each.name.toLowerCase() === name.toLowerCase());
  let name = base;
  for (let copy = 2; isTaken(name); copy++) name = `${base} ${copy}`;
  name = all.find((each) => each.folder === folder)?.name ?? name;
  await client.call('collections.add', { name, folder });
  updateCollection(name);
  return name;
}

export async function chooseFolderAgain(name: string): Promise<void> {
  const [folder] = await bridge.pickFolders({ title: `Where are the documents of ${name} now?` });
  if (folder) await client.call('collections.update', { name, folder });
}
