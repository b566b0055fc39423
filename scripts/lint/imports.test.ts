import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { expect, test } from 'vitest';

const eslint = new ESLint({
  overrideConfig: typescript.configs.disableTypeChecked,
  ruleFilter: ({ ruleId }) => ruleId.startsWith('imports/'),
});

/** What the project's own configuration says of a file, were this its text. */
async function problems(filePath: string, text: string) {
  const [result] = await eslint.lintText(text, { filePath });
  return result!.messages.map(({ message }) => message);
}

test.each([
  "import { startEngine } from '../engine/service';",
  "import type { EngineService } from '../engine/service';",
  "export type { EngineService } from '../engine/service';",
  "type Engine = import('../engine/service').EngineService;",
  "await import('../engine/service');",
])('an upward import fails: %s', async (text) => {
  expect(await problems('app/text/planted.ts', text)).toEqual([
    'text/ may import only from the floors below it, and engine/ is not on one.',
  ]);
});

test('so do an import from the same floor, and a folder without a floor', async () => {
  expect(await problems('app/chat/planted.ts', "import '../batch/service';")).toEqual([
    expect.stringContaining('batch/ is not on one'),
  ]);
  expect(await problems('app/attic/planted.ts', '')).toEqual([
    'Give attic/ a floor in eslint.config.js.',
  ]);
});

test('a downward import passes, and tests and their helpers may reach up', async () => {
  expect(await problems('app/engine/planted.ts', "import '../addon';")).toEqual([]);
  expect(await problems('app/text/planted.test.ts', "import '../engine/service';")).toEqual([]);
  expect(await problems('app/text/testing/a.ts', "import '../../engine/service';")).toEqual([]);
});

test('a cycle through types fails, and is spelled out', async () => {
  const text = "import type { Scheduler } from './scheduler';";
  expect(await problems('app/engine/totals.ts', text)).toEqual([
    expect.stringMatching(
      /^Import cycle: app\/engine\/totals.ts > app\/engine\/scheduler.ts > .+ > app\/engine\/totals.ts$/,
    ),
  ]);
});
