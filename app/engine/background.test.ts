import { expect, onTestFinished, test, vi } from 'vitest';
import type { GenerationStatus } from '../protocol/engine';
import type { Generate, GenerationRequest } from './generation';
import { ONE_ROW, sequenceBytes, workBytes } from './memory/footprint';
import { answer, cases, deferred, request, startServices, startWithTiny } from './testing/harness';

const [p7, p70, p200] = [cases.p7!.tokens, cases.p70!.tokens, cases.p200!.tokens];
const requests = Array.from({ length: 6 }, (_, seed) =>
  request(p200.slice(20 * seed, 20 * seed + 30), { sampling: { temperature: 1, topP: 1, seed } }),
);
const job = {
  model: 'tiny',
  workload: { requests: 6, promptTokens: 30, sharedTokens: 0, outputTokens: 12 },
};

const runAll = (generate: Generate, changes: Partial<GenerationRequest> = {}, all = requests) =>
  Promise.all(all.map((asked) => answer(generate, { ...asked, ...changes })));
const outputs = (results: { output: unknown }[]) => results.map(({ output }) => output);

/** With no expert cache and a slow drive, the planner runs all six at once. */
async function startSlowTiny() {
  const services = await startWithTiny();
  const expected = await runAll(services.engine.generate);
  await services.changeSettings({ savedStateBytes: 0 });
  const open = async (engine = services.engine) => {
    engine.tune({ driveCaps: [1e4] });
    const background = await engine.openBackground(
      { ...job, limits: { expertCacheBytes: 0 } },
      'job',
    );
    engine.tune({});
    expect(background.projection.width).toBe(6);
    return background;
  };
  return { ...services, expected, open };
}

/** Calls `action` when the requests have this many tokens between them. */
function afterTokens(count: number, action: () => unknown) {
  let tokens = 0;
  return { onToken: () => void (++tokens === count && action()) };
}

test('a job shares its steps and its prefix, and each result is the one it gets alone', async () => {
  const { engine, open } = await startSlowTiny();
  const all = Array.from({ length: 12 }, (_, id) =>
    request([...p70, id], { maxTokens: 2 + (id % 5) }),
  );
  const alone = [];
  for (const asked of all) alone.push(await answer(engine.generate, asked));
  const before = engine.snapshot().totals;

  const background = await open();
  const widths: number[] = [];
  const onToken = () => void widths.push(engine.snapshot().running);
  expect(outputs(await runAll(background.generate, { onToken }, all))).toEqual(outputs(alone));
  const after = engine.snapshot().totals;
  expect(after.promptTokens - before.promptTokens).toBe(70 + 12);
  expect(after.steps - before.steps).toBeLessThan(14);
  expect(Math.max(...widths)).toBe(6);
});

test.each([
  { what: 'needs the memory', tight: true, model: 'tiny', parks: true },
  { what: 'needs another model', tight: false, model: 'other', parks: true },
  { what: 'has room', tight: false, model: 'tiny', parks: false },
])('a chat that $what runs alone, and the job computes nothing twice', async (variant) => {
  const { engine, open, expected, measureMemory, install } = await startSlowTiny();
  if (variant.model === 'other') await install('other');
  const { shape, budgetSparing } = await measureMemory();
  const needed = sequenceBytes(shape, 19) + workBytes(shape, ONE_ROW);
  const limits = variant.tight ? { memoryBytes: budgetSparing(1.5 * needed) } : {};
  const background = await open();

  const during: unknown[] = [];
  const onToken = () => void during.push([engine.snapshot().running, background.holdup()]);
  const chat = () => engine.generate(request(p7, { model: variant.model, limits, onToken }));
  const results = await runAll(background.generate, afterTokens(18, chat));

  expect(during).toEqual(Array(12).fill([1, { kind: 'interactive' }]));
  expect(outputs(results)).toEqual(outputs(expected));
  expect(results.map(({ stats }) => stats.computedTokens)).toEqual(Array(6).fill(30));
  expect(engine.stateUsage().writtenTodayBytes > 0).toBe(variant.parks);
  expect(engine.stateUsage().storedBytes).toBe(0);
});

test('a chat does not wait for the step of a job', async () => {
  const { engine, open, expected } = await startSlowTiny();
  const background = await open();
  await engine.unload();
  engine.tune({ driveCaps: [4e5] });
  const underWay = deferred();
  const order: string[] = [];
  const results = runAll(background.generate, {
    onStatus: (status: GenerationStatus) => status.phase === 'prompt' && underWay.resolve(),
    onToken: () => void order.push('job'),
  });
  await underWay.promise;
  await engine.generate(
    request(p7, { onStatus: () => engine.tune({}), onToken: () => void order.push('chat') }),
  );
  expect(outputs(await results)).toEqual(outputs(expected));
  expect(order.slice(0, 12)).toEqual(Array(12).fill('chat'));
});

test.each(['pause', 'quit'])(
  'a job finds its states again after a %s and a restart',
  async (how) => {
    const first = await startSlowTiny();
    const background = await first.open();
    const halt = how === 'pause' ? () => background.pause() : first.stop;
    const begun = await runAll(background.generate, afterTokens(24, halt));
    expect(begun.map(({ finish, ids }) => [finish, ids.length])).toEqual(
      Array(6).fill(['aborted', 4]),
    );
    await first.stop();

    const { engine } = startServices(first.context.home);
    const resumed = await first.open(engine);
    const rest = requests.map((asked, index) => ({
      ...asked,
      prompt: [...asked.prompt, ...begun[index]!.ids],
      maxTokens: 8,
    }));
    for (const [index, { ids, stats }] of (await runAll(resumed.generate, {}, rest)).entries()) {
      expect([...begun[index]!.ids, ...ids]).toEqual(first.expected[index]!.ids);
      expect(stats.computedTokens).toBe(1);
    }
    expect(engine.stateUsage().storedBytes).toBe(0);
  },
);

test('states are saved every two hours, each in place of the last, and go with the job', async () => {
  const { engine, open, context } = await startSlowTiny();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const background = await open();
  const counts: unknown[] = [];
  let tokens = 0;
  let closed: Promise<void> | undefined;
  const onToken = () => {
    if (++tokens % 6 !== 0) return undefined;
    counts.push(context.database.prepare('SELECT count(*) AS n FROM states').get()!.n);
    vi.setSystemTime(Date.now() + 3600_000);
    if (counts.length === 6) closed = background.close();
    return undefined;
  };
  await runAll(background.generate, { onToken });
  await closed;
  expect(counts).toEqual([0, 0, 6, 6, 6, 6]);
  expect(engine.snapshot().totals.stateBytesWritten).toBeGreaterThan(0);
  expect(engine.stateUsage().storedBytes).toBe(0);
});
