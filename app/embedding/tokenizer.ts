import { Tokenizer } from 'tokenizers';
import { Unigram } from './unigram';

interface TokenizerJson {
  added_tokens?: { id: number }[];
  model: { type?: string; vocab: [string, number][]; unk_id?: number; byte_fallback?: boolean };
}

/** Gives ids with the model's own tokens at both ends. Text that spells such a token stays text. */
export async function readTokenizer(json: string): Promise<(text: string) => Promise<number[]>> {
  const { model, added_tokens: added = [], ...rest } = JSON.parse(json) as TokenizerJson;
  const open = (model: object): Tokenizer =>
    Tokenizer.fromString(
      JSON.stringify({ ...rest, model, added_tokens: [], padding: null, truncation: null }),
    );
  if (model.type === 'Unigram' && model.unk_id !== undefined && !model.byte_fallback) {
    const unigram = new Unigram(model.vocab, model.unk_id, new Set(added.map(({ id }) => id)));
    // The functions that are returned must not keep the list alive.
    model.vocab = [['?', 0]];
    return throughUnigram(open({ ...model, unk_id: 0 }), unigram);
  }
  const library = open(model);
  return async (text) => (await library.encode(text)).getIds();
}

/** The library still normalizes the text and finds its words. */
async function throughUnigram(
  library: Tokenizer,
  unigram: Unigram,
): ReturnType<typeof readTokenizer> {
  const ends = (await library.encode('')).getIds();
  const [normalizer, splitter] = [library.getNormalizer(), library.getPreTokenizer()];
  return (text) => {
    const normal = normalizer?.normalizeString(text) ?? text;
    const words = splitter?.preTokenizeString(normal).map(([word]) => word) ?? [normal];
    const ids = words.flatMap((word) => unigram.encode(word));
    return Promise.resolve([...ends.slice(0, -1), ...ids, ...ends.slice(-1)]);
  };
}
