import prettyBytes from 'pretty-bytes';
import prettyMilliseconds from 'pretty-ms';
import type { ModelSource } from '../../app/protocol/models';

/** In powers of 1,000, as Finder counts: "1.56 TB". */
export function formatBytes(bytes: number): string {
  return prettyBytes(Math.round(bytes));
}

export function formatByteRate(bytesPerSecond: number): string {
  return `${formatBytes(bytesPerSecond)}/s`;
}

/** "0.4s", "43s", "2h 5m". */
export function formatDuration(seconds: number): string {
  if (!Number.isFinite(seconds)) return 'unknown';
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  return prettyMilliseconds(Math.round(seconds) * 1000, { unitCount: 2 });
}

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString('en-US');
}

/** "1 chat", "1,200 chats". */
export function formatQuantity(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** To three figures: "0.52", "12.3", "1,250". */
export function formatNumber(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function formatTokenRate(tokensPerSecond: number): string {
  return `${formatNumber(tokensPerSecond)} tokens/s`;
}

export function formatPercent(fraction: number): string {
  return `${Math.round(fraction * 100)}%`;
}

/** The last part of a path. */
export function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

/** The shortest end of a drive's folder that no other of `drives` has: "A/models", "B/models". */
export function driveLabel(folder: string, drives: { folder: string }[]): string {
  const parts = folder.split('/').filter(Boolean);
  const others = drives.filter((other) => other.folder !== folder);
  const ends = parts.map((_, n) => parts.slice(n).join('/'));
  return (
    ends.findLast((end) => !others.some((other) => other.folder.endsWith(`/${end}`))) ?? folder
  );
}

export function driveLabels(drives: { folder: string }[]): string[] {
  return drives.map(({ folder }) => driveLabel(folder, drives));
}

export function formatSource(source: ModelSource): string {
  return source.kind === 'hub' ? source.repository : source.folder;
}
