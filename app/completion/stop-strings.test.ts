import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StopStrings } from './stop-strings';

test('however text is cut up, what comes out is what stands before the stop string', () => {
  const letters = (minLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength: 5 });
  const cutsAtStop = fc.property(fc.array(letters(0)), letters(1), (pieces, stop) => {
    const matcher = new StopStrings([stop]);
    const shown = pieces.map((piece) => matcher.push(piece)).join('') + matcher.flush();
    expect(shown).toBe(pieces.join('').split(stop)[0]);
    expect(matcher.matched).toBe(pieces.join('').includes(stop) ? stop : null);
  });
  fc.assert(cutsAtStop, { seed: 1, numRuns: 500 });
});

test('only a possible start is held back, and the earliest match wins', () => {
  const matcher = new StopStrings(['two', 'END']);
  expect(['one E', 'ach E', 'ND two'].map((piece) => matcher.push(piece))).toEqual([
    'one ',
    'Each ',
    '',
  ]);
});
