import { expect, test } from 'vitest';
import {
  driveLabels,
  folderName,
  formatBytes,
  formatDuration,
  formatQuantity,
  formatTokenRate,
} from './format';

test('durations keep their two largest units', () => {
  const texts = [0, 0.44, 43.2, 59.7, 7512, Infinity].map(formatDuration);
  expect(texts).toEqual(['0s', '0.4s', '43s', '1m', '2h 5m', 'unknown']);
});

test('amounts read as Finder and people write them', () => {
  expect(formatBytes(1_560_936_091_448)).toBe('1.56 TB');
  expect(formatTokenRate(0.5239)).toBe('0.524 tokens/s');
  expect([1, 1200].map((count) => formatQuantity(count, 'chat'))).toEqual([
    '1 chat',
    '1,200 chats',
  ]);
  expect(['/Volumes/T9/', '/'].map(folderName)).toEqual(['T9', '/']);
});

test('drives are told apart by the start of their labels, which may be cut short', () => {
  const folders = ['/Volumes/A/models', '/Volumes/B/ai/models', '/Volumes/C/ai/models', '/T9', '/'];
  const labels = driveLabels(folders.map((folder) => ({ folder })));
  expect(labels).toEqual(['A/models', 'B/ai/models', 'C/ai/models', 'T9', '/']);
});
