import { join } from 'node:path';
import { build } from 'plist';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SavedStates } from '../engine/states/saved-states';
import { testContext } from '../host/testing/host';
import { scratchFolder } from '../testing/folders';
import { runTool } from './command';
import { listVolumes } from './volumes';

vi.mock('./command');

const MOUNTS = `/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)
/dev/disk3s5 on /System/Volumes/Data (apfs, local, journaled, nobrowse, protect, root data)
`;
/** `diskutil` takes a device or a mount point. */
const NAMES = { '/': 'Macintosh HD', '/dev/disk3s5': 'Data' };

beforeEach(() => {
  vi.stubGlobal('process', Object.create(process, { platform: { value: 'darwin' } }));
  vi.mocked(runTool).mockImplementation(async (tool, parameters = []) => {
    if (tool !== '/usr/sbin/diskutil') return MOUNTS;
    return build({
      VolumeName: NAMES[parameters.at(-1)],
      ParentWholeDisk: 'disk3',
      Internal: true,
    });
  });
});
afterEach(() => void vi.unstubAllGlobals());

test('the internal disk has the name that Finder gives it', async () => {
  expect(await listVolumes(scratchFolder())).toMatchObject([
    { name: 'Macintosh HD', bus: 'internal', readOnly: false },
  ]);
});

test('saved states are kept out of Time Machine', () => {
  const context = testContext();
  new SavedStates(context, () => 0, { stateBytesWritten: 0 });
  const folder = join(context.home, 'states.noindex');
  expect(runTool).toHaveBeenCalledWith('/usr/bin/tmutil', ['addexclusion', folder]);
});
