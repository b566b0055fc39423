import { sumBy } from '../base/numbers';
import type { Constraint, Ruling } from '../engine/generation';
import { likeliest } from '../engine/sampling';

/** Stands after each label's tokens, for any token that ends an answer. */
const END = -1;

/** The labels that begin with `path`, and the probability that the answer is one of them. */
interface Group {
  path: number[];
  labels: number[];
  probability: number;
}

/**
 * Finds the likeliest label. Wherever labels part, the model's probabilities for their next tokens
 * are scaled to sum to 1, and a label's probability is the product of these along its way. Only the
 * likeliest group is ever divided, so the search ends as soon as that is a single label.
 */
export class LabelSearch implements Constraint {
  private readonly spellings: number[][];
  /** Likeliest first. */
  private groups: Group[];

  constructor(
    labels: readonly (readonly number[])[],
    private readonly endIds: readonly number[],
  ) {
    this.spellings = labels.map((ids) => [...ids, END]);
    this.groups = [this.group([], [...labels.keys()], 1)];
  }

  /** `ids` are those that tell it from the others. */
  get winner(): { label: number; ids: number[]; probability: number } | null {
    const { path, labels, probability } = this.groups[0]!;
    if (labels.length > 1) return null;
    return { label: labels[0]!, ids: path.filter((id) => id !== END), probability };
  }

  /** Also `complete` when the likeliest group lies another way: it then takes a new request. */
  next(ids: readonly number[]): Promise<Ruling> {
    const { path } = this.groups[0]!;
    const id = path[ids.length];
    if (this.winner || ids.some((written, index) => written !== path[index])) {
      return Promise.resolve({ kind: 'complete' });
    }
    const read = (logits: Float32Array): void => this.divide(logits);
    return Promise.resolve(id === undefined ? { kind: 'scored', read } : { kind: 'forced', id });
  }

  follow(): Promise<number> {
    return Promise.resolve(0);
  }

  private divide(logits: Float32Array): void {
    // Throws if they are not finite.
    likeliest(logits);
    const { path, labels, probability } = this.groups.shift()!;
    const tokenOf = (label: number): number => this.spellings[label]![path.length]!;
    const ways = [...new Set(labels.map(tokenOf))];
    const scores = ways.map((way) => (way === END ? this.endIds : [way]).map((id) => logits[id]!));
    const highest = Math.max(...scores.flat());
    const weights = scores.map((own) => sumBy(own, (score) => Math.exp(score - highest)));
    const total = sumBy(weights, (weight) => weight);
    const parts = ways.map((way, index) =>
      this.group(
        [...path, way],
        labels.filter((label) => tokenOf(label) === way),
        (probability * weights[index]!) / total,
      ),
    );
    this.groups = [...parts, ...this.groups].sort((a, b) => b.probability - a.probability);
  }

  /** Its path goes on through the tokens that its labels share, which need no scores. */
  private group(start: number[], labels: number[], probability: number): Group {
    const [first, ...others] = labels.map((label) => this.spellings[label]!);
    const parting = first!.findIndex((id, at) => others.some((other) => other[at] !== id));
    return { path: parting < 0 ? start : first!.slice(0, parting), labels, probability };
  }
}
