import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startWithTiny } from '../../chat/testing/chat';
import { scratchFolder } from '../../testing/folders';
import { chatLine, parseLines, textLine } from '../testing/inputs';
import { done, specFor, until } from '../testing/jobs';

test('a file is copied before it is replaced, unless it is as a stored job left it', async () => {
  const { client } = await startWithTiny();
  const folder = scratchFolder();
  const output = join(folder, 'notes.md');
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const announced = [];
  client.on('system.keptCopy', ({ copy }) => announced.push(copy));
  async function run(prompt: string) {
    const spec = specFor([textLine('a', prompt, { max_tokens: 1 })], { output });
    return (await done(client, (await client.call('batch.create', spec)).id)).id;
  }

  writeFileSync(output, 'My notes');
  await run('One');
  await run('One');
  await run('Two');
  expect(readdirSync(folder)).toEqual(['notes.md', 'notes.md.bak']);
  expect(read('notes.md.bak')).toBe('My notes');

  appendFileSync(output, 'A remark');
  const job = await run('Two');
  expect(read('notes.md.2.bak')).toBe(`${read('notes.md')}A remark`);

  const onlyCopy = read('notes.md');
  await client.call('batch.delete', { job });
  await run('Three');
  expect(read('notes.md.3.bak')).toBe(onlyCopy);
  expect(announced).toEqual(['bak', '2.bak', '3.bak'].map((end) => `${output}.${end}`));
});

test('a growing file stays ours, and a cluster export counts what it leaves out', async () => {
  const { client } = await startWithTiny();
  const folder = scratchFolder();
  const [output, path] = [join(folder, 'out.jsonl'), join(folder, 'rest.jsonl')];
  const lines = [textLine, textLine, textLine, textLine, chatLine].map((line, index) =>
    line(`r${index}`, 'Hi', { max_tokens: 1 }),
  );
  const { id: job } = await client.call('batch.create', specFor(lines, { output, trial: true }));
  await until(client, job, ({ state }) => state === 'paused');
  expect(parseLines(readFileSync(output, 'utf8'))).toHaveLength(3);

  const exported = await client.call('batch.export', { job, path, format: 'cluster' });
  expect(exported).toEqual({ requests: 1, leftOut: 1 });
  const [{ custom_id, body }] = parseLines(readFileSync(path, 'utf8'));
  expect([custom_id, body.model]).toEqual([`${job}/r4`, undefined]);
  expect(readdirSync(folder)).toEqual(['out.jsonl', 'rest.jsonl']);
});
