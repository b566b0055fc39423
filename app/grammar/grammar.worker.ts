import type { CompiledGrammar, GrammarCompiler } from '@mlc-ai/web-xgrammar';
import { errorMessage } from '../protocol/messages';
import { spellBytes } from '../text/byte-level';
import { CountedStringMasks } from './counted-string';
import { JsonSchema } from './json-schema';
import { loadLibrary } from './library';
import { isWritable, Matcher, type Lexicon } from './matcher';
import { schemaGrammar, type Margins } from './schema-grammar';
import type { Continuation } from './token-set';

/** All that is needed to find an answer's place, even in a thread that has just started. */
export interface Place {
  /** Names a vocabulary, which is sent along only if the thread lacks it. */
  vocabulary: string;
  lexicon?: Lexicon;
  schema: string;
  margins?: Margins;
  answer: number;
  ids: readonly number[];
}

const MAX_GRAMMARS = 8;

/** One model runs at a time, so one vocabulary is kept. */
let loaded:
  | { vocabulary: string; lexicon: Lexicon; compiler: GrammarCompiler; counted: CountedStringMasks }
  | undefined;
const grammars = new Map<string, CompiledGrammar>();
const matchers = new Map<number, Matcher>();

function disposeAll(held: Map<unknown, { dispose(): void }>): void {
  for (const item of held.values()) item.dispose();
  held.clear();
}

async function load(vocabulary: string, lexicon: Lexicon): Promise<void> {
  const { TokenizerInfo, GrammarCompiler } = await loadLibrary();
  disposeAll(matchers);
  disposeAll(grammars);
  loaded?.compiler.dispose();
  const tokens = lexicon.tokens.map((token) => (isWritable(token) ? token : ''));
  const spellings = tokens.map((token) => spellBytes(Buffer.from(token, 'latin1')));
  const end = tokens.length;
  const info = await TokenizerInfo.createTokenizerInfo(
    [...spellings, 'end'],
    'byte_level',
    false,
    end + 1,
    end,
  );
  loaded = {
    vocabulary,
    lexicon,
    counted: new CountedStringMasks(tokens),
    compiler: await GrammarCompiler.createGrammarCompiler(info, false),
  };
  info.dispose();
}

async function compiled(schema: string, margins?: Margins): Promise<CompiledGrammar> {
  const key = JSON.stringify(margins ?? []) + schema;
  if (!grammars.has(key)) {
    if (grammars.size >= MAX_GRAMMARS) disposeAll(grammars);
    const { Grammar } = await loadLibrary();
    const grammar = await Grammar.fromEBNF(schemaGrammar(new JsonSchema(schema), margins));
    grammars.set(key, await loaded!.compiler.compileGrammar(grammar));
    grammar.dispose();
  }
  return grammars.get(key)!;
}

/** Resolves to null if the vocabulary has to be sent. */
async function withMatcher<Result>(
  { vocabulary, lexicon, schema, margins, answer }: Place,
  use: (matcher: Matcher) => Result | Promise<Result>,
): Promise<Result | null> {
  try {
    if (loaded?.vocabulary !== vocabulary) {
      if (!lexicon) return null;
      await load(vocabulary, lexicon);
    }
    if (!matchers.has(answer)) {
      const { GrammarMatcher } = await loadLibrary();
      const library = await GrammarMatcher.createGrammarMatcher(await compiled(schema, margins));
      const counted = schema.includes('"maxLength"') ? loaded!.counted : undefined;
      matchers.set(answer, new Matcher(library, loaded!.lexicon, counted));
    }
    return await use(matchers.get(answer)!);
  } catch (error) {
    // After an abort the library can't be trusted. This ends only the thread, which is replaced.
    if ((error as Error).name === 'RuntimeError') process.exit(1);
    throw error;
  }
}

export function next(place: Place): Promise<Continuation | null> {
  return withMatcher(place, (matcher) => matcher.next(place.ids));
}

export function follow(place: Place): Promise<number | null> {
  return withMatcher(place, (matcher) => matcher.follow(place.ids));
}

export function release(answer: number): void {
  matchers.get(answer)?.dispose();
  matchers.delete(answer);
}

/** Why no grammar can enforce a schema, or null. */
export function schemaProblem(schema: string): string | null {
  try {
    schemaGrammar(new JsonSchema(schema));
    return null;
  } catch (error) {
    const message = errorMessage(error);
    return /^(The schema|No )/.test(message) ? message : `The schema is not valid: ${message}`;
  }
}

/** Why a text does not satisfy a schema, or null. */
export function answerProblem({ schema, text }: { schema: string; text: string }): string | null {
  try {
    return new JsonSchema(schema).problemWith(JSON.parse(text));
  } catch (error) {
    return errorMessage(error);
  }
}
