import { spawn } from 'node:child_process';
import { release } from 'node:os';
import { afterEach, expect, test, vi } from 'vitest';
import { createKeepAwake } from './keep-awake';
import { requireSupportedSystem } from './platform';

vi.mock('node:child_process', () => ({ spawn: vi.fn(() => ({ on() {}, kill() {} })) }));
vi.mock('node:os', () => ({ release: vi.fn() }));
afterEach(() => {
  vi.unstubAllGlobals();
  vi.clearAllMocks();
});

const onMac = (more = {}) => vi.stubGlobal('process', { ...process, platform: 'darwin', ...more });
const versions = { electron: '45.0.0' };

test.each([
  ['a command', {}, 1],
  ['the packaged command line', { versions }, 1],
  ['the app, whose shell does it', { versions, parentPort: {} }, 0],
])('caffeinate is started as needed in %s', (_where, fields, times) => {
  onMac(fields);
  createKeepAwake(() => {})(true);
  expect(spawn).toHaveBeenCalledTimes(times);
});

test('macOS 13 is refused, and 14 is not', () => {
  onMac();
  vi.mocked(release).mockReturnValueOnce('22.6.0').mockReturnValueOnce('23.0.0');
  expect(requireSupportedSystem).toThrow('needs macOS 14');
  expect(requireSupportedSystem).not.toThrow();
});
