import { expect, test } from 'vitest';
import { range } from '../../base/numbers';
import { Acceptance } from './acceptance';
import { Lookup } from './lookup';

const lookUp = (tokens: number[], count: number) => new Lookup(tokens).propose(count);
const file = range(600).map((index) => 100 + index);

test('a lookup follows the longest match, then the latest', () => {
  expect(lookUp([1, 2, 3, 7, 8, 2, 3, 9, 1, 2, 3], 2)).toMatchObject({
    tokens: [7, 8],
    matched: 3,
  });
  expect(lookUp([2, 3, 7, 2, 3, 9, 0, 2, 3], 1)).toMatchObject({ tokens: [9], matched: 2 });
  expect(lookUp([1, 2, 1, 2], 5).tokens).toEqual([1, 2, 1, 2, 1]);
  expect(lookUp([1, 2, 3, 2], 5).tokens).toEqual([]);
  expect(lookUp([1], 5).tokens).toEqual([]);
});

test.each([
  ['replaced', [1, 2, 3], 43],
  ['added', [1], 40],
  ['removed', [], 70],
])('one token after words were %s, it is back on the text', (_, written, resumesAt) => {
  const tokens = [...file, 0, ...file.slice(0, 40)];
  const lookup = new Lookup(tokens);
  lookup.propose(8);
  tokens.push(...written, file[resumesAt]!);
  const following = file.slice(resumesAt + 1, resumesAt + 4);
  expect(lookup.propose(3)).toMatchObject({ tokens: following, expected: true });
});

test('a prediction is expected from the first token on, is found after a preamble, and ends', () => {
  const [direct, late] = [[0], [0]];
  const lookups = [direct, late].map((tokens) => new Lookup(tokens, [7, 8, 9, 10]));
  direct.push(7);
  late.push(...file, 7, 8);
  expect(lookups.map((lookup) => lookup.propose(9).tokens)).toEqual([
    [8, 9, 10],
    [9, 10],
  ]);
  direct.push(8, 9, 10);
  expect(lookups[0]!.propose(9).tokens).toEqual([]);
});

test('likely drafts grow while the copy keeps being right', () => {
  const [tokens, acceptance] = [[...file, 0, ...file.slice(0, 2)], new Acceptance()];
  const lookup = new Lookup(tokens);
  const lengths = [];
  for (let written = 2; written < 340;) {
    const proposal = lookup.propose(255);
    const length = acceptance.chances(proposal).filter((chance) => chance > 0.1).length;
    const actual = file.slice(written, (written += length + 1));
    acceptance.learn(proposal, actual);
    tokens.push(...actual);
    lengths.push(length);
  }
  expect(lengths[0]).toBeLessThan(4);
  expect(lengths).toEqual(lengths.toSorted((a, b) => a - b));
  expect(lengths.length).toBeLessThan(8);
  expect(lengths.at(-1)).toBe(255);
});
