import type { Tokenizer } from 'tokenizers';

export interface AddedToken {
  id: number;
  content: string;
  /** It gives a prompt or a reply its structure, and no text may turn into it. */
  isControl: boolean;
}

/** What the services' thread keeps of a vocabulary, to turn ids into bytes. */
export interface TokenList {
  /** By id. */
  spellings: string[];
  /** They are spelled a letter to a byte, and not as SentencePiece does. */
  byteLevel: boolean;
  added: AddedToken[];
}

/** A tokenizer's file, as its thread has read it. */
export interface Vocabulary {
  library: Tokenizer;
  tokens: TokenList;
  /** The parts of a text that are each encoded alone. */
  cut(text: string): Iterable<string>;
}
