import { expect, test } from 'vitest';
import { LabelSearch } from './label-search';

test('turns back when the likelier first token leads to less likely labels', async () => {
  const search = new LabelSearch(
    [
      [0, 2],
      [0, 3],
      [1, 2],
      [1, 3],
    ],
    [4],
  );
  const score = async (ids: number[], chances: number[]) =>
    (await search.next(ids)).read(Float32Array.from(chances, Math.log));
  await score([], [0.3, 0.2, 0.1, 0.1, 0.3]);
  expect(await search.next([])).toEqual({ kind: 'forced', id: 0 });
  await score([0], [0.1, 0.1, 0.2, 0.2, 0.4]);
  expect([await search.next([0]), search.winner]).toEqual([{ kind: 'complete' }, null]);
  await score([1], [0.2, 0.2, 0.05, 0.45, 0.1]);
  expect(search.winner).toEqual({ label: 3, ids: [1, 3], probability: expect.closeTo(0.36) });
});
