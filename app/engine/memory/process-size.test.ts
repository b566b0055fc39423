import { expect, onTestFinished, test, vi } from 'vitest';
import { native } from '../../addon';
import { ProcessSize } from './process-size';

test('pages that the system compresses still count', () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const resident = vi.spyOn(process.memoryUsage, 'rss').mockReturnValue(1e8);
  const pagedOut = vi.spyOn(native(), 'pagedOutBytes').mockReturnValue(0);
  const size = new ProcessSize();
  const before = size.measure(0, 0);
  resident.mockReturnValue(3e9);
  pagedOut.mockReturnValue(2e9);
  expect(size.measure(4e9, 0) - before).toBe(9e8);
});
