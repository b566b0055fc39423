import { opendir, realpath } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Volume } from '../protocol/drives';
import type { Device } from './device';
import { askDiskutil } from './diskutil';
import { onDrive } from './errors';
import { askLsblk } from './lsblk';
import { isOnDevice, isUserVolume, listMounts, mountOf, type Mount } from './mounts';
import { spaceOf } from './space';

const NETWORK_FILE_SYSTEM = /^(nfs4?|smbfs|smb3|cifs|afpfs|webdav|davfs|9p|fuse\.(sshfs|rclone))$/;

async function deviceOf(mount: Mount): Promise<Device> {
  const bus = NETWORK_FILE_SYSTEM.test(mount.fileSystem) ? 'network' : 'unknown';
  const plain: Device = { bus, disk: mount.source };
  if (!isOnDevice(mount)) return plain;
  // A Mac's `/` has Finder's name for the disk. Its data volume's device is called "Data".
  const asking =
    process.platform === 'darwin' ? askDiskutil(mount.mountPoint) : askLsblk(mount.source);
  // A container sees mounts whose devices are hidden from it. Their folders work all the same.
  return asking.catch(() => plain);
}

async function describe(folder: string, mount: Mount): Promise<Volume> {
  const [{ label, fileSystem, ...device }, space] = await Promise.all([
    deviceOf(mount),
    spaceOf(folder),
  ]);
  return {
    folder,
    name: label || basename(mount.mountPoint) || 'Startup disk',
    mountPoint: mount.mountPoint,
    fileSystem: fileSystem ?? mount.fileSystem,
    readOnly: mount.readOnly,
    ...device,
    ...space,
  };
}

/** The local volumes. Each offers its root, except the one that holds `dataFolder`. */
export async function listVolumes(dataFolder: string): Promise<Volume[]> {
  const mounts = await listMounts();
  const home = mountOf(mounts, await realpath(dataFolder));
  const others = mounts.filter(
    (mount) => isUserVolume(mount) && mount !== home && mount.mountPoint !== '/',
  );
  const results = await Promise.allSettled([
    describe(dataFolder, home),
    ...others.map((mount) => describe(mount.mountPoint, mount)),
  ]);
  // One may have been unplugged since the table was read.
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** Describes each folder as a volume. Rejects, naming it, if one is missing or out of bounds. */
export async function describeFolders(folders: string[]): Promise<Volume[]> {
  const mounts = await listMounts();
  return Promise.all(
    folders.map((folder) =>
      onDrive(folder, async () => {
        // This is when macOS asks the user to allow an external volume.
        await (await opendir(folder)).close();
        return describe(folder, mountOf(mounts, await realpath(folder)));
      }),
    ),
  );
}
