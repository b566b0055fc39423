import type { JsonObject } from '../base/json';
import { commonLength } from '../base/numbers';
import type { Constraint, Ruling } from '../engine/generation';
import { SchemaMatcher } from '../grammar/grammar';
import { tokenSetOf } from '../grammar/token-set';
import type { CallNotation, ModelText } from '../text/model-text';
import type { CallRule } from './shape';

/** Tokens that may come next: a call up to its arguments, or else the end of all calls. */
interface Way {
  ids: number[];
  schema?: JsonObject;
}

type Stage = { kind: 'choice'; ways: Way[] } | { kind: 'arguments'; matcher: SchemaMatcher };

/**
 * Holds tokens to be calls of some tools, from the notation's `start` on. It remembers how far it
 * has read, so the ids given to `next` may only grow. It must be released.
 */
export class CallConstraint implements Constraint {
  private stage: Stage | undefined;
  private stageStart = 0;
  private calls = 0;

  constructor(
    private readonly text: ModelText,
    private readonly notation: CallNotation,
    private readonly rule: CallRule,
    /** What is still to be written of the notation's `start`. */
    private readonly opening: readonly number[],
  ) {}

  async next(ids: readonly number[]): Promise<Ruling> {
    this.stage ??= await this.choiceAfter(this.opening);
    for (;;) {
      const { stage } = this;
      const written = ids.slice(this.stageStart);
      const ruling = await (stage.kind === 'choice'
        ? this.choose(stage.ways, written)
        : this.fillIn(stage.matcher, written));
      if (ruling) return ruling;
    }
  }

  /** Only drafts within arguments are checked. */
  async follow(ids: readonly number[]): Promise<number> {
    const { stage, stageStart } = this;
    if (stage?.kind !== 'arguments') return ids.length;
    return stageStart + (await stage.matcher.follow(ids.slice(stageStart)));
  }

  release(): void {
    if (this.stage?.kind === 'arguments') this.stage.matcher.release();
  }

  /** This and `fillIn` give no ruling once their stage is written, and move to the next. */
  private choose(ways: Way[], written: number[]): Ruling | undefined {
    const taken = ways.find(({ ids, schema }) => schema && startsWith(written, ids));
    if (taken) {
      const matcher = new SchemaMatcher(this.text, taken.schema!, this.notation.margins);
      this.enter({ kind: 'arguments', matcher }, taken.ids.length);
      return undefined;
    }
    const open = ways.filter(({ ids }) => startsWith(ids, written));
    // Tokens that were not written under this constraint.
    if (open.length === 0) return { kind: 'free' };
    // A stop token, unlike a complete constraint, lets the parser finish a call with no end tag.
    const next = [...new Set(open.flatMap(({ ids }) => ids[written.length] ?? this.text.stopIds))];
    const isForced = next.length === 1 && !this.text.stopIds.includes(next[0]!);
    return isForced
      ? { kind: 'forced', id: next[0]! }
      : { kind: 'some', allowed: tokenSetOf(next) };
  }

  private async fillIn(matcher: SchemaMatcher, written: number[]): Promise<Ruling | undefined> {
    const length = await matcher.follow(written);
    const ruling = await matcher.next(written.slice(0, length));
    if (ruling.kind !== 'complete') return length === written.length ? ruling : { kind: 'free' };
    this.calls++;
    this.enter(await this.choiceAfter(this.notation.tail), length);
    return undefined;
  }

  private async choiceAfter(before: readonly number[]): Promise<Stage> {
    const { notation, rule, calls } = this;
    const ways: Way[] = [];
    for (const { name, schema } of calls > 0 && rule.single ? [] : rule.tools) {
      const head = await notation.head(name, calls);
      if (head) ways.push({ ids: [...before, ...head], schema });
    }
    if (calls > 0) ways.push({ ids: [...before, ...notation.end] });
    return { kind: 'choice', ways };
  }

  private enter(stage: Stage, after: number): void {
    this.release();
    this.stage = stage;
    this.stageStart += after;
  }
}

const startsWith = (ids: readonly number[], start: readonly number[]): boolean =>
  commonLength(ids, start) === start.length;
