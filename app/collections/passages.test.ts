import fc from 'fast-check';
import { expect, test } from 'vitest';
import { citedPassages } from '../protocol/passages';
import { withIndex } from './index/database';
import { storeFile } from './index/files';
import { indexedPassages } from './index/passages';
import { findPassages } from './index/ranking';
import { cutIntoPassages } from './passages';

const plain = (text: string) => [{ page: null, heading: null, text }];

test('cutting keeps all the text, in passages of bounded size', () => {
  const unit = fc.constantFrom(
    'word ',
    'End. ',
    '\n',
    '\n\n',
    '字'.repeat(90),
    'x'.repeat(700),
    '🙂',
    '。',
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), (text) => {
      const texts = cutIntoPassages('a.txt', plain(text)).map((passage) => passage.text);
      expect(texts.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
      expect(
        texts.filter((each) => Buffer.byteLength(each) > 1400 || /\p{Cs}/u.test(each)),
      ).toEqual([]);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a passage remembers Markdown's heading, and a comment in code is none", () => {
  const text = '# Home\n## Rent\nDue monthly.\n```\n# not one\n```\n\nPets\n----\nNone.';
  expect(cutIntoPassages('a.md', plain(text)).map(({ heading }) => heading)).toEqual([
    'Rent',
    'Pets',
  ]);
});

const DOCUMENTS: [text: string, query: string][] = [
  ['The deductible is $25,000.', '25000 deductibles'],
  ['Die Straße führt nach Köln.', 'strasse koln'],
  ['洪水损失的免赔额是两万元。', '免赔额是多少？'],
  ['東京タワーの高さ', 'タワー'],
  ['서울은 한국의 수도이다', '수도는 어디'],
  ['กรุงเทพเป็นเมืองหลวงของไทย', 'เมืองหลวง'],
  ['Договор аренды квартиры', 'аренда квартира'],
  ['ذَهَبَ الطالب إلى المدرسة', 'مدرسه'],
  ['दिल्ली भारत की राजधानी है', 'राजधानी'],
  ['Η Αθήνα είναι πρωτεύουσα', 'ΑΘΗΝΑΣ'],
  ['Pipes and NEAR misses', '"near" OR (pipes* NOT: -'],
];

test('words are found in any script, and a query has no operators', () => {
  withIndex(':memory:', (sql) => {
    for (const [at, [text]] of DOCUMENTS.entries()) {
      const content = { hash: text, passages: indexedPassages('', plain(text)) };
      storeFile(sql, { path: String(at), stamp: '', mounted: false, skipped: '', content });
    }
    const found = DOCUMENTS.map(
      ([, words]) => findPassages(sql, { index: '', words, limit: 1 }).passages[0],
    );
    expect(found).toMatchObject(DOCUMENTS.map(([text]) => ({ text, fits: true })));
  });
});

test.for([
  ['It is $25,000 [2], or so[1, 9].', [1, 2]],
  ['See [2-3] and 【1】', [1, 2, 3]],
  ['[7] [0] [1999]', []],
  ['`a[1]`\n```\nb[2]\n```\n[3](https://example.com)', []],
] as const)('%j cites %j', ([answer, numbers]) => {
  const given = [1, 2, 3].map((number) => ({ ...plain('')[0]!, file: '', folder: null, number }));
  expect(citedPassages(answer, given).map(({ number }) => number)).toEqual(numbers);
});
