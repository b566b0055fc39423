import { expect, onTestFinished, test } from 'vitest';
import { emptyReply, type ModelText } from '../../text/model-text';
import { LoadedModel } from '../loaded-model';
import { alteredDecoder, cases, request, startServices, startWithTiny } from '../testing/harness';
import { SmallModel } from './small-model';

/** A character to a token, numbered from `first`. Random models write no text that would survive. */
function alphabetFrom(first: number) {
  const encode = async (text: string) => [...text].map((letter) => letter.charCodeAt(0) + first);
  const push = (id: number) => ({ ...emptyReply(), answer: String.fromCharCode(id - first) });
  return { encode, encodePrompt: encode, plainParser: () => ({ push }) } as unknown as ModelText;
}

async function startSmallModel(logitsScaling: number) {
  const { engine, models, install } = startServices();
  await install('small', {
    folder: alteredDecoder('granite-moe', { logits_scaling: logitsScaling }),
  });
  const model = await LoadedModel.open(models, 'small', { threads: 1 }, async () => {});
  onTestFinished(() => model.close());
  const small = new SmallModel(model, alphabetFrom(0), alphabetFrom(1000));
  const propose = async (own: number[]) => {
    const asTarget = own.map((id) => id + 1000);
    const proposed = await small.propose(asTarget, 4, new AbortController().signal);
    return proposed.map((id) => id - 1000);
  };
  return { engine, small, propose };
}

test('a small model proposes its own continuation, in the tokens of the large model', async () => {
  const { engine, small, propose } = await startSmallModel(1e-4);
  const text = Array.from({ length: 90 }, (_, index) => (index * index) % 37);
  const sampling = { temperature: 0, topP: 1, seed: 0 };
  for (const context of [text.slice(0, 2), text.slice(0, 80), text, [5, ...text.slice(0, 20)]]) {
    const own = await engine.generate(request(context, { model: 'small', sampling, maxTokens: 4 }));
    expect(await propose(context)).toEqual(own.ids);
  }
  expect(small.model.mappedBytes()).toBeLessThan(small.reservedBytes);
});

test('a small model that is unsure proposes nothing', async () => {
  const { propose } = await startSmallModel(1e4);
  expect(await propose([1, 2, 3, 4, 5, 6])).toEqual([]);
});

test('a small model that cannot be loaded does not stop an answer', async () => {
  const { engine, changeSettings } = await startWithTiny();
  await changeSettings({ drafter: 'removed' });
  expect((await engine.generate(request(cases.p7!.tokens))).ids).toHaveLength(12);
});
