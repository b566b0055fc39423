import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const fixtures = fileURLToPath(new URL('fixtures', import.meta.url));
export const tinyCheckpoint = join(fixtures, 'tiny/checkpoint');
export const tinyKimi31 = join(fixtures, 'tiny-3.1/checkpoint');
export const tinyDeepSeek = join(fixtures, 'tiny-deepseek/checkpoint');
export const tinyDrafter = join(fixtures, 'tiny-dspark/checkpoint');

/** A fresh folder that is removed when the running test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'tributary-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
