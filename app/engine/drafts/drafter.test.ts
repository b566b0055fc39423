import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { largestError } from '../../completion/testing/installed';
import { floatsOf, readTensors } from '../../synthetic/testing/safetensors';
import { fixtures } from '../../testing/folders';
import { LoadedModel } from '../loaded-model';
import { answer, cases, request, startServices, startWithTiny } from '../testing/harness';

const expected = join(fixtures, 'tiny-dspark/expected');
const reference = JSON.parse(readFileSync(join(expected, 'cases.json'), 'utf8'));
const greedy = { temperature: 0, topP: 1, seed: 0 };
/** At this temperature a draw ignores the logits, so a draft drawn with the same number is right. */
const blind = { temperature: 1e12, topP: 1, seed: 5 };
const [p7, p70] = [cases.p7!.tokens, cases.p70!.tokens];

test('taps, logits, confidences and drafts match the reference', async () => {
  const { models } = await startWithTiny({ drafter: true, drives: 4 });
  const model = await LoadedModel.open(models, 'tiny', { threads: 1 }, async () => {});
  onTestFinished(() => model.close());
  const { engine } = model;
  const plenty = 1e9;
  await engine.setBudget({
    residentTrunkBytes: plenty,
    trunkBufferBytes: 0,
    expertCacheBytes: plenty,
    expertBufferBytes: 0,
  });
  const taps = readTensors(join(expected, 'taps.safetensors'));
  const outputs = readTensors(join(expected, 'outputs.safetensors'));
  const step = async (sequence, tokens) => {
    await engine.create(sequence);
    await engine.step([{ sequence, tokens: Int32Array.from(tokens), logitRows: 0 }]);
  };

  for (const [index, name] of ['p7', 'p70'].entries()) {
    await step(100 + index, reference.sequences[name].slice(0, -1));
    expect(largestError(await engine.taps(), floatsOf(taps[`${name}.taps`]))).toBeLessThan(1e-3);
  }
  const entries = [];
  for (const [sequence, each] of reference.cases.entries()) {
    await step(sequence, reference.sequences[each.sequence].slice(0, each.context));
    await engine.commit([each.context]);
    entries.push({
      sequence,
      tokens: Int32Array.of(each.anchor),
      temperature: 0,
      topP: 1,
      fractions: [],
    });
  }
  const drafts = await engine.draft(entries, 8, true);
  expect(drafts).toHaveLength(15);
  for (const [index, { tokens, logits, confidences }] of drafts.entries()) {
    const { name, draft_tokens } = reference.cases[index];
    expect([...tokens], name).toEqual(draft_tokens);
    expect(largestError(logits, floatsOf(outputs[`${name}.logits`])), name).toBeLessThan(1e-3);
    expect(largestError(confidences, floatsOf(outputs[`${name}.confidence`]))).toBeLessThan(1e-4);
  }
});

describe('with whole blocks checked', () => {
  async function start() {
    const services = await startWithTiny({ drafter: true });
    services.engine.tune({ wholeBlocks: true });
    return services;
  }

  test("each step accepts the reference's count", async () => {
    const { engine } = await start();
    const steps: number[] = [];
    const onToken = () => void steps.push(engine.snapshot().totals.steps);
    const { ids } = await engine.generate(
      request(p70, { sampling: greedy, maxTokens: 40, onToken }),
    );
    expect(ids.slice(0, 32)).toEqual(cases.p70!.greedy_tokens);
    const accepted = [...new Set(steps)].map(
      (step) => steps.lastIndexOf(step) - steps.indexOf(step),
    );
    expect(accepted.slice(1, 11)).toEqual([3, 0, 8, 1, 2, 0, 1, 5, 0, 0]);
  });

  test('a draft is drawn with the number that draws its token', async () => {
    const { engine } = await start();
    const { stats } = await engine.generate(request(p7, { sampling: blind, maxTokens: 19 }));
    expect(stats).toMatchObject({ draftedTokens: 16, acceptedDrafts: 16, tokensPerStep: 9 });
  });

  test('a mixed job, paused and resumed in a new process, gives what it does without a drafter', async () => {
    const forcing = () => {
      let tokens = 0;
      return () => (++tokens === 2 ? { force: [5, 6] } : undefined);
    };
    const requests = () => [
      request(p70, { sampling: greedy, maxTokens: 24 }),
      request(p70.slice(0, 60), { maxTokens: 9 }),
      request(p7, { sampling: blind, maxTokens: 30, onToken: forcing() }),
      request([...p7, 1], { maxTokens: 1 }),
    ];
    const plain = await startWithTiny();
    plain.engine.tune({ drafts: false });
    const outputs = await Promise.all(
      requests().map((each) => answer(plain.engine.generate, each)),
    );

    const first = await start();
    const job = {
      model: 'tiny',
      workload: { requests: 4, promptTokens: 70, sharedTokens: 0, outputTokens: 30 },
    };
    const work = await first.engine.openBackground(job, 'job');
    const drafted = await Promise.all(requests().map((each) => answer(work.generate, each)));
    expect(drafted.map(({ output }) => output)).toEqual(outputs.map(({ output }) => output));
    expect(drafted[2]!.stats.acceptedDrafts).toBeGreaterThan(15);

    let tokens = 0;
    const onToken = () => void (++tokens === 8 && work.pause());
    const { ids } = await work.generate({ ...requests()[0]!, onToken });
    await first.stop();
    const second = startServices(first.context.home);
    second.engine.tune({ wholeBlocks: true });
    const resumed = await second.engine.openBackground(job, 'job');
    const rest = await resumed.generate(
      request([...p70, ...ids], { sampling: greedy, maxTokens: 24 - ids.length }),
    );
    expect([...ids, ...rest.ids]).toEqual(outputs[0]!.ids);
    expect(rest.stats.reusedTokens).toBe(p70.length + ids.length - 1);
  });

  test('a Stop in mid-block leaves a state from which the answer goes on unchanged', async () => {
    const { engine } = await start();
    const asked = request(p70, { sampling: greedy, maxTokens: 20, saveStatesAt: [] });
    const whole = await answer(engine.generate, { ...asked, saveStatesAt: undefined });
    const stop = new AbortController();
    let tokens = 0;
    const onToken = () => void (++tokens === 9 && stop.abort());
    const { ids } = await engine.generate({ ...asked, signal: stop.signal, onToken });
    const rest = await answer(engine.generate, {
      ...asked,
      prompt: [...p70, ...ids],
      maxTokens: 11,
    });
    expect(rest.stats.reusedTokens).toBe(p70.length + 8);
    expect(rest.output.chances).toEqual(whole.output.chances.slice(9));
  });

  test('a drafter that fails does not stop an answer', async () => {
    const { engine } = await start();
    const draft = vi.spyOn(LoadedModel.prototype, 'draft').mockRejectedValue(new Error('Damaged'));
    onTestFinished(() => draft.mockRestore());
    const { ids } = await engine.generate(request(p70, { sampling: greedy }));
    expect(ids).toEqual(cases.p70!.greedy_tokens.slice(0, 12));
    expect(draft).toHaveBeenCalledOnce();
  });
});

test('the planner counts the window that each sequence holds', async () => {
  const { engine } = await startWithTiny({ drafter: true });
  const held: [number, number][] = [];
  const onToken = () => {
    const { counters, memory } = engine.snapshot().loaded!;
    held.push([counters.memory.sequences, memory.sequences]);
    return undefined;
  };
  await engine.generate(request(cases.p200!.tokens, { maxTokens: 3, onToken }));
  const [mapped, planned] = held.at(-1)!;
  const { shape } = await engine.describe('tiny');
  expect(mapped).toBeLessThanOrEqual(planned);
  expect(planned - mapped).toBeLessThan(
    shape.drafter!.windowPages * shape.drafter!.windowPageBytes,
  );
});
