/** What SentencePiece charges for a character that no piece has, below its least likely piece. */
const UNKNOWN_PENALTY = 10;

/**
 * Cuts a word into its likeliest pieces. The tokenizers library does the same, but takes 400 MB and
 * seconds to build its tree of a multilingual model's 250,000 pieces.
 */
export class Unigram {
  private readonly ids = new Map<string, number>();
  private readonly scores: Float64Array;
  private readonly longest: number;
  private readonly unknownScore: number;

  /** The pieces with the ids `reserved` never match text. */
  constructor(
    pieces: [string, number][],
    private readonly unknown: number,
    reserved: Set<number>,
  ) {
    for (const [id, [piece]] of pieces.entries()) if (!reserved.has(id)) this.ids.set(piece, id);
    this.scores = Float64Array.from(pieces, ([, score]) => score);
    this.longest = pieces.reduce((most, [piece]) => Math.max(most, piece.length), 2);
    this.unknownScore = this.scores.reduce((a, b) => Math.min(a, b)) - UNKNOWN_PENALTY;
  }

  encode(word: string): number[] {
    const best = [{ score: 0, start: 0, id: this.unknown }];
    let start = 0;
    for (const character of word) {
      for (
        let end = start + character.length;
        end <= Math.min(word.length, start + this.longest);
        end++
      ) {
        const id = this.ids.get(word.slice(start, end));
        if (id === undefined && end > start + character.length) continue;
        const score =
          best[start]!.score + (id === undefined ? this.unknownScore : this.scores[id]!);
        if (score > (best[end]?.score ?? -Infinity))
          best[end] = { score, start, id: id ?? this.unknown };
      }
      start += character.length;
    }
    const ids: number[] = [];
    for (let end = word.length; end > 0; end = best[end]!.start) {
      const { id } = best[end]!;
      if (id !== this.unknown || ids.at(-1) !== id) ids.push(id);
    }
    return ids.reverse();
  }
}
