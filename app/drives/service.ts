import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostContext, Service } from '../base/context';
import { Mutex } from '../base/mutex';
import type { drivesCalls } from '../protocol/drives';
import { measureDrives } from './measure';
import { listMountPoints } from './mounts';
import { describeFolders, listVolumes } from './volumes';
import { warningsFor } from './warnings';

export type DrivesService = Service<typeof drivesCalls>;

const POLL_MS = 2000;

/** Announces every change of the mount table. Neither system has a notice that Node can hear. */
function watchMounts({ emit, log }: HostContext): NodeJS.Timeout {
  let known: string | undefined;
  const check = async (): Promise<void> => {
    const current = (await listMountPoints()).join('\n');
    if (current !== known) emit('drives.changed', null);
    known = current;
  };
  return setInterval(() => {
    check().catch((error: unknown) => log(`Could not list volumes: ${String(error)}`));
  }, POLL_MS).unref();
}

export function startDrives(context: HostContext): DrivesService {
  let watch: NodeJS.Timeout | undefined;
  const measuring = new Mutex();

  return {
    handlers: {
      async 'drives.list'() {
        watch ??= watchMounts(context);
        const ownFolder = join(context.home, 'models');
        await mkdir(ownFolder, { recursive: true });
        return listVolumes(ownFolder);
      },
      async 'drives.describe'({ folders }) {
        const volumes = await describeFolders(folders);
        return { volumes, warnings: warningsFor(volumes) };
      },
      async 'drives.measure'({ folders, modelBytes }, call) {
        const volumes = await describeFolders(folders);
        // Two at once would each see half the speed.
        const speeds = await measuring.run(() => measureDrives(folders, call, modelBytes));
        return { speeds, warnings: warningsFor(volumes, speeds) };
      },
    },
    async stop() {
      clearInterval(watch);
      await measuring.idle();
    },
  };
}
