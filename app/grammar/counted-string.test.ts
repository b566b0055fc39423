import { expect, test } from 'vitest';
import { spellBytes } from '../text/byte-level';
import { CountedStringMasks } from './counted-string';
import { JsonSchema } from './json-schema';
import { loadLibrary } from './library';
import { schemaGrammar } from './schema-grammar';
import { tokensIn } from './token-set';

test("its masks are the library's own, and it leaves other places to the library", async () => {
  const texts = [
    '["',
    'a',
    '\\',
    'n',
    'abc',
    'é中',
    '"',
    '"]',
    'a", "',
    '\n',
    '\\n',
    'x'.repeat(39),
  ];
  const bytes = [...texts.map((text) => Buffer.from(text)), Buffer.of(0xe4), Buffer.of(0xb8, 0xad)];
  const end = bytes.length;
  const { TokenizerInfo, GrammarCompiler, GrammarMatcher } = await loadLibrary();
  const info = await TokenizerInfo.createTokenizerInfo(
    [...bytes.map(spellBytes), 'end'],
    'byte_level',
    false,
    end + 1,
    end,
  );
  const grammar = schemaGrammar(new JsonSchema('{"items": {"minLength": 2, "maxLength": 40}}'));
  const compiler = await GrammarCompiler.createGrammarCompiler(info);
  const matcher = await GrammarMatcher.createGrammarMatcher(await compiler.compileGrammar(grammar));
  const masks = new CountedStringMasks(bytes.map((token) => token.toString('latin1')));

  const leftToLibrary = [];
  for (const [step, id] of [0, 2, 3, 12, 13, ...Array(12).fill(4), 1, 1, 7].entries()) {
    expect(matcher.acceptToken(id)).toBe(true);
    const own = masks.maskFor(matcher);
    const expected = [...tokensIn(await matcher.getNextTokenBitmask())].filter((id) => id <= end);
    if (own) expect([...tokensIn(own)]).toEqual(expected);
    else leftToLibrary.push(step);
  }
  expect(leftToLibrary).toEqual([1, 3, 17, 18, 19]);
});
