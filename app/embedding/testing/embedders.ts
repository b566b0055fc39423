import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '../../protocol/client';

const fixtures = fileURLToPath(new URL('../../testing/fixtures/embedders', import.meta.url));

/** Random, so it knows no meaning, but a text is still closest to itself. */
export const tinyEmbedder = (name = 'bert') => join(fixtures, name);

/** From `scripts/make-embedding-fixtures.py`: by model, the first 16 values for each text. */
export const expectedVectors: { texts: string[]; vectors: Record<string, number[][]> } = JSON.parse(
  readFileSync(tinyEmbedder('expected.json'), 'utf8'),
);

export function installEmbedder(client: Client, folder = tinyEmbedder()) {
  return client.call('embedding.install', { source: { kind: 'folder', folder } });
}
