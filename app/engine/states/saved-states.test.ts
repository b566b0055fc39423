import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { testContext } from '../../host/testing/host';
import {
  answer,
  cases,
  promptLogits,
  request,
  startServices,
  startWithTiny,
} from '../testing/harness';
import { SavedStates } from './saved-states';

const p70 = cases.p70!.tokens;
const turn = (prompt: number[], changes = {}) =>
  request(prompt, { saveStatesAt: [20, prompt.length - 1], ...changes });
const filesIn = (home: string) =>
  readdirSync(join(home, 'states.noindex')).map((name) => join(home, 'states.noindex', name));

describe('a conversation', () => {
  test('computes only its new tokens after a restart, to the same logits', async () => {
    const first = await startWithTiny();
    const { ids } = await first.engine.generate(turn(p70));
    await first.stop();

    const { engine } = startServices(first.context.home);
    const prompt = [...p70, ...ids, 1, 2, 3, 4];
    expect(await engine.estimatePrompt('tiny', prompt)).toMatchObject({ reusedTokens: 81 });
    const fresh = await promptLogits(engine.generate, turn(prompt));
    expect(engine.snapshot().totals.promptTokens).toBe(5);
    const whole = await promptLogits(engine.generate, request(prompt));
    expect(fresh.equals(whole.subarray(81 * 512 * 4))).toBe(true);
  });

  test('regenerates and edits from its saved states', async () => {
    const { engine } = await startWithTiny();
    const original = await answer(engine.generate, turn(p70));
    const again = await answer(engine.generate, turn(p70));
    expect(again.stats).toMatchObject({ reusedTokens: 69, computedTokens: 1 });
    expect(again.output).toEqual(original.output);
    const edited = await engine.generate(turn([...p70.slice(0, 30), 1, 2]));
    expect(edited.stats).toMatchObject({ reusedTokens: 20, computedTokens: 12 });
  });

  test('keeps what it had computed when it is stopped', async () => {
    const { engine } = await startWithTiny();
    const stop = new AbortController();
    let tokens = 0;
    const onToken = () => void (++tokens === 4 && stop.abort());
    const { ids } = await engine.generate(turn(p70, { signal: stop.signal, onToken }));
    const rest = await engine.generate(turn([...p70, ...ids], { maxTokens: 8 }));
    expect(rest.stats.computedTokens).toBe(1);
    expect([...ids, ...rest.ids]).toEqual((await engine.generate(request(p70))).ids);
  });

  test("refuses another conversation's state in the place of its own", async () => {
    const { engine, context } = await startWithTiny();
    const once = (prompt: number[]) => turn(prompt, { saveStatesAt: [69], maxTokens: 4 });
    const fileAt69 = () => {
      const sql = 'SELECT key FROM states WHERE tokens = 69 ORDER BY used DESC';
      return join(context.home, 'states.noindex', context.database.prepare(sql).get().key);
    };
    const original = await answer(engine.generate, once(p70));
    const own = fileAt69();
    await engine.generate(once(p70.toReversed()));
    copyFileSync(fileAt69(), own);

    const again = await answer(engine.generate, once(p70));
    expect(again.output).toEqual(original.output);
    expect(again.stats.reusedTokens).toBe(0);
    expect((await engine.generate(once(p70))).stats.reusedTokens).toBe(69);
  });

  test('drops damaged states and computes their tokens again', async () => {
    const { engine, context } = await startWithTiny();
    const original = await answer(engine.generate, turn(p70));
    for (const path of filesIn(context.home)) {
      const bytes = readFileSync(path);
      bytes[bytes.length >> 1]! ^= 1;
      writeFileSync(path, bytes);
    }
    const again = await answer(engine.generate, turn(p70));
    expect(again.stats.reusedTokens).toBe(0);
    expect(again.output).toEqual(original.output);
    expect((await engine.generate(turn(p70))).stats.reusedTokens).toBe(69);
  });

  test('loses its states with its model', async () => {
    const { engine, context, models, call } = await startWithTiny();
    await engine.generate(turn(p70));
    expect(filesIn(context.home)).toHaveLength(3);
    await models.handlers['models.remove']({ name: 'tiny' }, call);
    await expect.poll(() => filesIn(context.home)).toEqual([]);
  });
});

test('a plain request saves and reuses nothing', async () => {
  const { engine } = await startWithTiny();
  await engine.generate(request(p70));
  expect(engine.stateUsage().writtenTodayBytes).toBe(0);
  await engine.generate(turn(p70));
  expect((await engine.generate(request(p70))).stats.reusedTokens).toBe(0);
});

describe('the store', () => {
  const owners = {
    conversations: 'conversations',
    parked: 'parked',
    'job a': { job: 'a' },
  } as const;

  function open(capacity = Infinity, context = testContext()) {
    const states = new SavedStates(context, () => capacity, { stateBytesWritten: 0 });
    const save = (tokens: number[], owner: keyof typeof owners = 'conversations', bytes = 100) =>
      states.save({
        identity: 'model',
        tokens,
        owner: owners[owner],
        expectedBytes: 100,
        write: (path) => writeFile(path, '').then(() => bytes),
      });
    const found = (tokens: number[], identity = 'model') => states.find(identity, tokens)?.tokens;
    return { states, save, found, context };
  }

  test('finds the longest proper prefix of the same model', async () => {
    const { save, found } = open();
    for (const tokens of [[1], [1, 2], [1, 9, 9], [1, 2, 3, 4]]) await save(tokens);
    expect(found([1, 2, 3, 4])).toBe(2);
    expect(found([1, 2, 3, 4, 5])).toBe(4);
    expect(found([2, 1, 3])).toBeUndefined();
    expect(found([1, 2, 3], 'another revision')).toBeUndefined();
  });

  test('keeps within its cap by dropping what was used longest ago, but no job state', async () => {
    const { states, save, found, context } = open(250);
    await save([9], 'job a');
    await save([1]);
    await save([2]);
    await states.load(states.find('model', [1, 0])!, async () => {});
    await save([3]);
    expect([9, 1, 2, 3].map((id) => found([id, 0]))).toEqual([1, 1, undefined, 1]);
    expect(filesIn(context.home)).toHaveLength(3);
  });

  test('stops writing at the daily limit, jobs first, until the next day', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(2030, 0, 1, 23) });
    onTestFinished(() => void vi.useRealTimers());
    const { states, save } = open();
    await save([1], 'job a', 450e9);
    expect(await save([2], 'job a')).toBeNull();
    expect(await save([3], 'conversations', 50e9)).not.toBeNull();
    expect(await save([4])).toBeNull();
    expect(states.usage()).toMatchObject({ writtenTodayBytes: 500e9, dailyLimitBytes: 500e9 });
    vi.setSystemTime(new Date(2030, 0, 2, 0, 1));
    expect(await save([2], 'job a')).not.toBeNull();
  });

  test('clears what a failed write or a crash left', async () => {
    const { states, save, context } = open();
    const write = (path: string) =>
      writeFile(path, '').then(() => Promise.reject(new Error('full')));
    const failing = {
      identity: 'model',
      tokens: [1],
      owner: 'parked',
      expectedBytes: 1,
      write,
    } as const;
    expect(await states.save(failing)).toBeNull();
    expect(filesIn(context.home)).toEqual([]);

    await save([1], 'parked');
    await save([2]);
    writeFileSync(join(context.home, 'states.noindex/abc.part'), '');
    const restarted = open(Infinity, context);
    expect([1, 2].map((id) => restarted.found([id, 0]))).toEqual([undefined, 1]);
    expect(filesIn(context.home)).toHaveLength(1);
  });
});
