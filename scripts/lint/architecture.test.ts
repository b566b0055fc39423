import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { floors } from '../../eslint.config.js';

const root = join(import.meta.dirname, '../..');
const page = readFileSync(join(root, 'docs/architecture.md'), 'utf8');

/** The rows of the table whose first column has this heading. */
function table(heading: string) {
  const blocks = page.split('\n\n').filter((block) => block.startsWith('|'));
  const tables = blocks.map((block) =>
    block.split('\n').map((row) =>
      row
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    ),
  );
  return tables.find(([header]) => header![0] === heading)!.slice(2);
}

const named = ([cell]: string[]) => [...cell!.matchAll(/`(\w+)\/`/g)].map(([, name]) => name);

function foldersIn(parent: string) {
  const entries = readdirSync(join(root, parent), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

test.each(['app', 'native'])('the table of %s/ has exactly its folders', (parent) => {
  expect(table(`In \`${parent}/\``).flatMap(named).sort()).toEqual(foldersIn(parent).sort());
});

test('every top folder that the page lists exists', () => {
  expect(foldersIn('.')).toEqual(expect.arrayContaining(table('Folder').flatMap(named)));
});

test("the page's floors are the linter's", () => {
  const stated = table('In `app/`').filter(([, floor]) => floor !== '');
  expect(stated.flatMap((row) => named(row).map((name) => [name, Number(row[1])]))).toEqual(
    floors.flatMap((names, index) => names.map((name) => [name, floors.length - index])),
  );
});

test('every source file that the page names exists', () => {
  const files = [...page.matchAll(/`((?:[\w-]+\/)+[a-z][\w.-]*\.(?:tsx?|js|py|cc|h))`/g)];
  const missing = files
    .map(([, file]) => file!)
    .filter((file) => !['.', 'app'].some((folder) => existsSync(join(root, folder, file))));
  expect(files).not.toEqual([]);
  expect(missing).toEqual([]);
});
