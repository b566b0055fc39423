import { expect, test } from 'vitest';
import { range, sum } from '../../base/numbers';
import { uniform } from '../sampling';
import { kimiOnReferenceMac, releasedDrafter } from '../testing/kimi';
import { PUBLISHED_DRAFT_RATE } from './basis';
import { keptTokens } from './drafts';
import { decodeCost } from './phases';
import { projectJob } from './projections';
import { bestPace, stragglerSeconds, writingSeconds } from './writing';

const plain = kimiOnReferenceMac(undefined, 'gpu');
const drafting = kimiOnReferenceMac(undefined, 'gpu', releasedDrafter);
const audit = { requests: 200, promptTokens: 3000, sharedTokens: 0, outputTokens: 800 };

test("the drafter has the release's size and, as assumed, its published tokens a step", () => {
  const { drafter, trunkBytes } = drafting.shape;
  const weights = (trunkBytes - plain.shape.trunkBytes) / drafter!.bytesPerWeight;
  expect((2 * weights) / 4_792_180_482).toBeCloseTo(1, 3);
  expect(drafter!.windowPageBytes / drafting.shape.pageTokens).toBe(40_960);
  expect(keptTokens(PUBLISHED_DRAFT_RATE, 8).mean).toBeCloseTo(3.21, 1);
});

test('a job drafts deeply where reads are the limit, and less where arithmetic is', () => {
  const onGpu = projectJob(drafting, audit);
  expect(onGpu.depth).toBeGreaterThan(4);
  expect(onGpu.seconds).toBeLessThan(projectJob(plain, audit).seconds / 2);
  const onCpu = projectJob(kimiOnReferenceMac(undefined, 'cpu', releasedDrafter), audit);
  expect(onCpu.depth).toBeLessThan(onGpu.depth);
});

test('a job whose drafter is mostly wrong does without it, and may run wider', () => {
  const many = { ...audit, requests: 5000 };
  const { depth, tokensPerStep, width } = projectJob({ ...drafting, draftRate: 0.02 }, many);
  expect([depth, tokensPerStep]).toEqual([0, 1]);
  expect(width).toBeGreaterThan(projectJob(drafting, many).width);
});

test.each([70, 100, 200])('a job of mixed lengths at a width of %i ends as simulated', (width) => {
  const lengths = range(200).map((at) => Math.ceil(2 - 150 * Math.log(uniform(2, at))));
  const outputTokens = sum(lengths) / lengths.length;
  const alike = { requests: 200, promptTokens: 1, sharedTokens: 0, outputTokens, width };
  const cohort = { promptTokens: 1, reusedTokens: 0, outputTokens };
  const projection = projectJob(plain, { ...alike, lengthGuesses: [lengths] });

  let simulated = 0;
  for (let left = lengths; left.length > 0; left = left.filter((tokens) => tokens > 0)) {
    const running = Math.min(projection.width, left.length);
    simulated += decodeCost(plain, { ...cohort, width: running }).seconds;
    left = left.map((tokens, at) => tokens - Number(at < running));
  }
  expect(Math.abs(projection.seconds / simulated - 1)).toBeLessThan(0.02);
  expect(projection.seconds).toBeGreaterThan(1.01 * projectJob(plain, alike).seconds);
});

test('a running job is forecast at its own width, for what it has left', () => {
  const running = { ...audit, width: 10 };
  const whole = projectJob(plain, running);
  expect(whole.width).toBe(10);
  const half = projectJob(plain, { ...running, left: { prompts: 0.5, answers: 0.5 } });
  expect(half.seconds / whole.seconds).toBeCloseTo(0.5);
  expect(half.secondsOneByOne / whole.secondsOneByOne).toBeCloseTo(0.5);
});

test("a wave's time is that of a simulated one, whose requests end apart", () => {
  const cohort = { width: 64, promptTokens: 100, reusedTokens: 0, outputTokens: 100 };
  const pace = bestPace(drafting, cohort);
  let draws = 0;
  const stepsOf = () => {
    let steps = 0;
    for (let written = 1; written < cohort.outputTokens; steps++, written++) {
      for (let kept = 0; kept < pace.depth && uniform(1, draws++) < drafting.draftRate; kept++)
        written++;
    }
    return steps;
  };
  const steps = range(cohort.width).map(stepsOf);
  const widths = range(Math.max(...steps)).map((step) => steps.filter((own) => own > step).length);
  const simulated = sum(
    widths.map((width) => decodeCost(drafting, { ...cohort, width }, pace.depth).seconds),
  );
  const forecast =
    writingSeconds(drafting, cohort, pace) + stragglerSeconds(drafting, cohort, pace);
  expect(Math.abs(forecast / simulated - 1)).toBeLessThan(0.08);
});
