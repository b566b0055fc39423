import type { DriveInfo } from '../../app/protocol/models';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { showToast } from '../shared/toasts';

/** Asks for drives that already hold a model: from another Mac, or copies of its own. */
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

export async function locateDrive(name: string, drive: DriveInfo): Promise<void> {
  const [folder] = await bridge.pickFolders({
    title: `Choose the folder that was ${drive.folder}`,
    drives: true,
  });
  if (!folder) return;
  await client.call('models.locate', { name, driveId: drive.id, folder });
  showToast(`Found the drive in ${folder}.`);
}
