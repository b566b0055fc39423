import { expect, test } from 'vitest';
import { areLengthsUnknown, guessLengths, tokensToCome, type LengthGroup } from './answer-lengths';

const LIMIT = 1024;
const group = (fate: LengthGroup['fate'], tokens: number, count = 1, limit = LIMIT) => ({
  fate,
  tokens,
  count,
  limit,
});

test('until answers end, each is taken to reach its limit', () => {
  expect(tokensToCome([group('open', 0, 3), group('open', 24)])).toBe(3 * LIMIT + 1000);
  expect(tokensToCome([group('cut', LIMIT, 20), group('open', 0)])).toBe(LIMIT);
  expect(tokensToCome([group('open', 0, 1, 1e9)])).toBe(1e9);
});

test('after a trial, the rest are like its answers', () => {
  const trial = [10, 20, 60].map((tokens) => group('ended', tokens));
  expect(tokensToCome([...trial, group('open', 0, 100)])).toBeCloseTo(3000);
  expect(tokensToCome([...trial, group('open', 0, 1, 15)])).toBeCloseTo(40 / 3);
});

test('three short answers do not speak for 197 that are still being written', () => {
  const first = [4, 5, 5].map((tokens) => group('ended', tokens));
  expect(tokensToCome([...first, group('open', 6, 197)])).toBeCloseTo(197 * (LIMIT - 6));
});

test('answers that all end alike, or far short of a huge limit, give a sane count', () => {
  expect(tokensToCome([group('ended', 1, 50), group('open', 0, 100)])).toBe(100);
  const ended = [40, 60, 80, 100, 120, 140].map((tokens) => group('ended', tokens, 1, 1e6));
  const perAnswer = tokensToCome([...ended, group('open', 0, 100, 1e6)]) / 100;
  expect(Math.abs(perAnswer / 90 - 1)).toBeLessThan(0.25);
});

test('guessed lengths spread as the answers did, within their limits, running ones first', () => {
  const ended = [10, 20, 60].map((tokens) => group('ended', tokens));
  const guesses = guessLengths([...ended, group('open', 0, 99, 50), group('open', 25)]);
  expect(new Set(guesses.map(([first]) => first))).toEqual(new Set([35]));
  const waiting = guesses.flatMap((guess) => guess.slice(1));
  const shareOf = (length) => waiting.filter((each) => each === length).length / waiting.length;
  expect([10, 20, 50].map(shareOf)).toEqual([0.25, 0.25, 0.5]);
  expect(guessLengths([group('open', 0, 1e5, 1e9)])[0]).toEqual(Array(1500).fill(1e9));
});

test('lengths are unknown while most answers outlast all that have ended, and could go far', () => {
  const short = [2, 3, 30, 40, 45].map((tokens) => group('ended', tokens, 4));
  expect(areLengthsUnknown([group('open', 0, 200)])).toBe(true);
  expect(areLengthsUnknown([...short, group('open', 50, 30), group('open', 0, 150)])).toBe(true);
  expect(areLengthsUnknown([...short, group('open', 50, 2), group('open', 0, 150)])).toBe(false);
  expect(areLengthsUnknown([group('cut', LIMIT, 20), group('open', 0, 150)])).toBe(false);
  expect(areLengthsUnknown([group('open', 0, 200, 1)])).toBe(false);
});

/** The job after each step, with a new request joining whenever one ends. */
function* run(lengths: number[], width: number) {
  const written = lengths.map(() => 0);
  for (;;) {
    const running = [...lengths.keys()].filter((at) => written[at] < lengths[at]).slice(0, width);
    if (running.length === 0) return;
    for (const at of running) written[at]++;
    yield written.map((tokens, at) =>
      group(tokens < lengths[at] ? 'open' : tokens < LIMIT ? 'ended' : 'cut', tokens),
    );
  }
}

/** Each turns a rank between 0 and 1 into a length. */
const mixes = {
  even: (rank: number) => 10 + 290 * rank,
  'long-tailed': (rank: number) => 60 * (rank / (1 - rank)) ** 0.6,
  'mostly short': (rank: number) => 3 - 80 * Math.log(1 - rank),
};

test.each(Object.entries(mixes))('%s lengths, 20 at a time, from a tenth on', (_, lengthAt) => {
  const lengths = Array.from({ length: 200 }, (_, at) =>
    Math.min(LIMIT, Math.ceil(lengthAt((((at * 77) % 200) + 0.5) / 200))),
  );
  const all = lengths.reduce((a, b) => a + b);
  const errors = { early: [], later: [] };
  for (const [step, groups] of [...run(lengths, 20)].entries()) {
    const written = groups.reduce((sum, { tokens }) => sum + tokens, 0);
    const isEarly = written < all / 5;
    if (written < all / 10 || step % (isEarly ? 4 : 40) !== 0) continue;
    errors[isEarly ? 'early' : 'later'].push(Math.abs((written + tokensToCome(groups)) / all - 1));
  }
  expect(Math.min(errors.early.length, errors.later.length)).toBeGreaterThan(10);
  expect(Math.max(...errors.early)).toBeLessThan(0.26);
  expect(Math.max(...errors.later)).toBeLessThan(0.25);
});
