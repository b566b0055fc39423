import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { showToast } from '../shared/toasts';

/** Asks for drives that already hold a model: one from another Mac, or one that has moved. */
export async function adoptDrives(): Promise<void> {
  const folders = await bridge.pickFolders({
    title: 'Choose the drives that hold a model',
    multiple: true,
    drives: true,
  });
  if (folders.length === 0) return;
  const models = await client.call('models.adopt', { folders });
  showToast(`Found ${new Intl.ListFormat('en').format(models.map(({ name }) => name))}.`);
}
