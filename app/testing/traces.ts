import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Where in a folder's bytes any of these texts is, as `file: text`. Chromium writes UTF-16 too. */
export function tracesOf(folder: string, texts: readonly string[]): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .flatMap(({ parentPath, name }) => {
      const path = join(parentPath, name);
      const bytes = readFileSync(path);
      return texts
        .filter((text) => bytes.includes(text) || bytes.includes(text, 0, 'utf16le'))
        .map((text) => `${relative(folder, path)}: ${text}`);
    });
}
