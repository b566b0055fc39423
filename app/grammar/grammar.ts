import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { JsonObject } from '../base/json';
import { OverLimit, TaskThread } from '../base/task-thread';
import { errorMessage } from '../protocol/messages';
import type { ModelText } from '../text/model-text';
import { InvalidInput } from '../text/validation';
import type * as worker from './grammar.worker';
import type { Lexicon } from './matcher';
import type { Margins } from './schema-grammar';
import { setToken, tokenSet, type Continuation, type TokenSet } from './token-set';

type Thread = TaskThread<typeof worker>;

/** A step of a large model can take minutes, and the thread should outlast it. */
const matching: Thread = new TaskThread('grammar', { seconds: 120, idleSeconds: 600 });
/** Apart from that one, so that an odd schema never holds up a step. */
const checking: Thread = new TaskThread('grammar', { seconds: 60 });

const TOKENS_PER_TURN = 10_000;

interface KnownVocabulary {
  key: string;
  lexicon: Lexicon;
  /** The tokens that are text, and not markup. */
  textual: TokenSet;
}

const vocabularies = new WeakMap<ModelText, Promise<KnownVocabulary>>();
let answers = 0;

async function readVocabulary(text: ModelText): Promise<KnownVocabulary> {
  const tokens: string[] = [];
  const size = Math.max(text.vocabulary, ...text.answerEndIds.map((id) => id + 1));
  for (let id = 0; id < size; id++) {
    tokens.push(text.stopIds.includes(id) ? '' : Buffer.from(text.bytesOf(id)).toString('latin1'));
    if (id % TOKENS_PER_TURN === 0) await setImmediate();
  }
  const textual = tokenSet(size, (id) => tokens[id] !== '');
  return { key: randomUUID(), lexicon: { tokens, endIds: text.answerEndIds }, textual };
}

function vocabularyOf(text: ModelText): Promise<KnownVocabulary> {
  if (!vocabularies.has(text)) vocabularies.set(text, readVocabulary(text));
  return vocabularies.get(text)!;
}

/** All tokens of text, and one control token. */
export async function textTokensAnd(text: ModelText, control: number): Promise<TokenSet> {
  const set = (await vocabularyOf(text)).textual.slice();
  setToken(set, control, true);
  return set;
}

/** Keeps one answer to a JSON Schema. It works in a thread, and must be released. */
export class SchemaMatcher {
  private readonly answer = answers++;
  private readonly schema: string;

  constructor(
    private readonly text: ModelText,
    schema: JsonObject,
    private readonly margins?: Margins,
    private readonly thread = matching,
  ) {
    this.schema = JSON.stringify(schema);
  }

  /** `ids` are the answer so far. */
  next(ids: readonly number[]): Promise<Continuation> {
    return this.ask(ids, (place) => this.thread.run('next', place));
  }

  /** How many of `ids` an answer can begin with. */
  follow(ids: readonly number[]): Promise<number> {
    return this.ask(ids, (place) => this.thread.run('follow', place));
  }

  release(): void {
    // A thread that has failed holds nothing.
    this.thread.run('release', this.answer).catch(() => {});
  }

  private async ask<Result>(
    ids: readonly number[],
    task: (place: worker.Place) => Promise<Result | null>,
  ): Promise<Result> {
    const { text, schema, margins, answer } = this;
    const { key, lexicon } = await vocabularyOf(text);
    const place = { vocabulary: key, schema, margins, answer, ids };
    try {
      return (await task(place)) ?? (await task({ ...place, lexicon }))!;
    } catch (error) {
      throw new InvalidInput(`The schema could not be enforced: ${causeOf(error)}.`);
    }
  }
}

function causeOf(error: unknown): string {
  return error instanceof OverLimit ? `it ${error.message}` : errorMessage(error);
}

/** Why no grammar can enforce a schema, or null. */
export function schemaProblem(schema: JsonObject): Promise<string | null> {
  return checking
    .run('schemaProblem', JSON.stringify(schema))
    .catch((error: unknown) => `The schema could not be read: ${causeOf(error)}.`);
}

/** Throws an `InvalidInput`, which names the keyword at fault, unless the schema can be enforced. */
export async function checkSchema(text: ModelText, schema: JsonObject): Promise<void> {
  const problem = await schemaProblem(schema);
  if (problem) throw new InvalidInput(problem);
  const trial = new SchemaMatcher(text, schema, undefined, checking);
  await trial.next([]).finally(() => trial.release());
}

/** Why an answer does not satisfy a schema, or null if it does. */
export function answerProblem(schema: JsonObject, text: string): Promise<string | null> {
  return checking
    .run('answerProblem', { schema: JSON.stringify(schema), text })
    .catch((error: unknown) => `it could not be checked, as ${causeOf(error)}`);
}
