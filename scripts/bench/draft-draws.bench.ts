// How often a draft is the token that a model samples, by how the draft is drawn. MODEL writes, and
// DRAFTER, a smaller installed model with the same tokenizer, guesses each token from those before it.
import { test } from '@playwright/test';
import { range } from '../../app/base/numbers';
import type { Sampling } from '../../app/engine/generation';
import { likeliest, sample } from '../../app/engine/sampling';
import { startEngine } from '../../app/engine/service';
import { startGpu } from '../../app/gpu/service';
import { modelName, startServices } from './installed-model';

const TOKENS = 100;
const QUESTIONS = [
  'Why does bread go stale?',
  'Write a story about a lighthouse keeper who finds a letter.',
  'Write a Python function that merges two sorted lists, and explain it.',
  'What should I check before buying a used bicycle?',
];
const SEEDS = 2;

type Draw = (logits: Float32Array, sampling: Sampling, position: number) => number;
const DRAWS: Record<string, Draw> = {
  likeliest,
  'its own number': (logits, sampling, at) => sample(logits, { ...sampling, seed: -1 }, at),
  'the same number': sample,
};

test('drafts from a smaller model, drawn in each way', async () => {
  const services = startServices();
  const engine = startEngine(services.context, { ...services, gpu: startGpu(services.context) });
  const model = modelName();
  const text = await services.text.forModel(model);
  const { vocabulary } = services.models.get(model);
  for (const temperature of [0.6, 1]) {
    const answers = await Promise.all(
      range(SEEDS * QUESTIONS.length).map(async (seed) => {
        const content = QUESTIONS[seed % QUESTIONS.length]!;
        const prompt = await text.renderChat([{ role: 'user', content }]);
        const sampling = { temperature, topP: 0.95, seed };
        const request = { model, prompt, maxTokens: TOKENS, stopTokens: text.stopIds, sampling };
        return { request, tokens: [...prompt, ...(await engine.generate(request)).ids] };
      }),
    );
    const right = Object.fromEntries(Object.keys(DRAWS).map((name) => [name, 0]));
    let guessed = 0;
    for (const { request, tokens } of answers) {
      let position = 0;
      const onPromptLogits = (rows: Float32Array): void => {
        for (let at = 0; at < rows.length; at += vocabulary) {
          if (++position < request.prompt.length) continue;
          const logits = rows.subarray(at, at + vocabulary);
          guessed++;
          for (const [name, draw] of Object.entries(DRAWS))
            right[name]! += Number(draw(logits, request.sampling, position) === tokens[position]);
        }
      };
      const prompt = tokens.slice(0, -1);
      await engine.generate({
        ...request,
        model: process.env.DRAFTER!,
        prompt,
        maxTokens: 0,
        onPromptLogits,
      });
    }
    const shares = Object.entries(right).map(
      ([name, count]) => `${name} ${((100 * count) / guessed).toFixed(1)}%`,
    );
    console.log(`Temperature ${temperature}, ${guessed} tokens: ${shares.join(', ')}`);
  }
  for (const service of [engine, services]) await service.stop();
});
