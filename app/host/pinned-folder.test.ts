import { cpSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { fixtures, scratchFolder } from '../testing/folders';
import { goOn, look, WRITTEN_AT } from '../testing/pinned-folder';
import { tracesOf } from '../testing/traces';
import { startTestHost } from './testing/host';

// These folders stand for users' data. If this test fails, change the code and never the folder.
const RELEASES = join(fixtures, 'releases');

/** Makes the paths in a release's database lead into `root`, and changes nothing else. */
function relocate(root) {
  const database = new DatabaseSync(join(root, 'home/tributary.db'));
  const columns = database.prepare(
    `SELECT t.name AS tableName, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
     WHERE t.type = 'table' AND c.type = 'TEXT' AND t.name NOT LIKE 'sqlite%'`,
  );
  for (const { tableName, name } of columns.all()) {
    database
      .prepare(
        `UPDATE "${tableName}" SET "${name}" = replace("${name}", :from, :to) WHERE instr("${name}", :from)`,
      )
      .run({ from: WRITTEN_AT, to: root });
  }
  database.close();
}

function copyOf(release) {
  const root = realpathSync(scratchFolder());
  for (const source of [join(fixtures, 'store-format-1'), join(RELEASES, release)]) {
    cpSync(source, root, { recursive: true });
  }
  relocate(root);
  return root;
}

function serve(client) {
  const listening = { host: '127.0.0.1', port: 0, apiKey: null };
  return new Promise((resolve, reject) => {
    client.call('api.serve', listening, { onProgress: ({ url }) => resolve(url) }).catch(reject);
  });
}

/** What has been renamed on purpose since a release. */
const inTodaysWords = (key, value) => (key === 'effort' && value === 'off' ? 'none' : value);

test.for(readdirSync(RELEASES))(
  'a data folder of %s opens whole and goes on with the same text',
  async (release) => {
    const root = copyOf(release);
    const expected = JSON.parse(readFileSync(join(root, 'expected.json'), 'utf8'), inTodaysWords);
    const home = join(root, 'home');

    const expectWhole = async ({ client }) => {
      const seen = JSON.stringify(await look(client.call, await serve(client)));
      expect(JSON.parse(seen.replaceAll(root, WRITTEN_AT))).toMatchObject(expected.stored);
    };
    const migrating = await startTestHost({ home });
    await expectWhole(migrating);
    await migrating.stop();

    const restarted = await startTestHost({ home });
    await expectWhole(restarted);
    expect(await goOn(restarted.client.call, root)).toEqual(expected.afterwards);
  },
);

test.for([
  // The search index has its terms in lower case.
  ['chat', 'DELETE FROM chat_conversations WHERE id = 2', ['Count the', 'ributaries'], 'b1ea9f84'],
  ['job', `DELETE FROM batch_jobs WHERE name = 'lines.txt'`, ['Amazon', 'lines.txt'], 'cfa7cbc8'],
] as const)(
  'a %s that e33edcb deleted is erased at the first start, with its states',
  async ([, deletion, traces, state]) => {
    const home = join(copyOf('e33edcb'), 'home');
    const database = new DatabaseSync(join(home, 'tributary.db'));
    database.exec(deletion);
    database.close();
    for (const trace of traces) expect(tracesOf(home, [trace])).not.toEqual([]);

    await (await startTestHost({ home, resumesWork: false })).stop();
    expect(tracesOf(home, traces)).toEqual([]);
    expect(readdirSync(join(home, 'states.noindex'))).not.toContainEqual(
      expect.stringContaining(state),
    );
  },
);
