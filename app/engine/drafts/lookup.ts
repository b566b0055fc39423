import type { Copied } from './proposal';

/** Shorter matches predict badly. A search ends at the first match that is as long as `MAX_MATCH`. */
const MIN_MATCH = 2;
const MAX_MATCH = 32;
/** A match this long means that the text is being copied, and will be again after a change. */
const COPYING = 8;
/** The most tokens that such a change may add or remove. */
const MAX_CHANGE = 64;
/** An expected match is about as often right as another one this many times as long. */
const EXPECTED_WORTH = 3;

interface Place extends Pick<Copied, 'matched' | 'expected'> {
  text: readonly number[];
  /** Of the token in `text` that should come when the run has `length` tokens. */
  index: number;
  length: number;
}

/** Finds what one run is copying, and follows it. */
export class Lookup {
  private place: Place | null = null;
  /** Where the run last departed from a text that it was copying. */
  private departure: Place | null = null;

  /** `tokens` are the run's own, and grow. The `prediction` is expected from `answerStart` on. */
  constructor(
    private readonly tokens: readonly number[],
    private readonly prediction: readonly number[] = [],
    answerStart = tokens.length,
  ) {
    if (prediction.length === 0) return;
    this.place = { text: prediction, index: 0, length: answerStart, matched: 0, expected: true };
    this.departure = { ...this.place };
  }

  propose(count: number): Copied & { tokens: number[] } {
    this.follow();
    if (!this.place || this.place.matched < MAX_MATCH) this.place = this.search();
    if (!this.place) return { source: 'lookup', tokens: [], matched: 0, expected: false };
    const { text, index, matched, expected } = this.place;
    // A match that runs into the run's own end is a repetition, which goes on with its period.
    const period = text.length - index;
    const length = text === this.tokens ? count : Math.min(count, period);
    const tokens = Array.from({ length }, (_, offset) => text[index + (offset % period)]!);
    return { source: 'lookup', tokens, matched, expected };
  }

  private follow(): void {
    const { place, tokens } = this;
    if (!place) return;
    while (place.length < tokens.length && place.text[place.index] === tokens[place.length]) {
      place.index++;
      place.length++;
      place.matched++;
    }
    if (place.length === tokens.length && place.index < place.text.length) return;
    if (worthOf(place) >= COPYING) this.departure = place;
    this.place = null;
  }

  private search(): Place | null {
    const { tokens, prediction } = this;
    const places = [
      this.place,
      this.nearDeparture(),
      this.longestMatch(prediction, [1, prediction.length - 1], MIN_MATCH, true),
      this.longestMatch(tokens, [tokens.length - 1, 1], MIN_MATCH, false),
    ].filter((place) => place !== null);
    return places.sort((a, b) => worthOf(b) - worthOf(a))[0] ?? null;
  }

  private nearDeparture(): Place | null {
    const { departure, tokens } = this;
    if (!departure || tokens.length - departure.length > MAX_CHANGE) return null;
    const { text, index } = departure;
    return this.longestMatch(text, [index, Math.min(index + MAX_CHANGE, text.length - 1)], 1, true);
  }

  /** Tries each index from `first` to `last`, in either direction. The first of equals wins. */
  private longestMatch(
    text: readonly number[],
    [first, last]: [number, number],
    shortest: number,
    expected: boolean,
  ): Place | null {
    const { tokens } = this;
    const { length } = tokens;
    const step = first <= last ? 1 : -1;
    let best = { index: 0, matched: shortest - 1 };
    for (let index = first; index !== last + step && best.matched < MAX_MATCH; index += step) {
      const most = index < text.length ? Math.min(MAX_MATCH, index, length) : 0;
      let matched = 0;
      while (matched < most && text[index - 1 - matched] === tokens[length - 1 - matched])
        matched++;
      if (matched > best.matched) best = { index, matched };
    }
    return best.matched < shortest ? null : { ...best, text, length, expected };
  }
}

export function worthOf({ matched, expected }: Pick<Copied, 'matched' | 'expected'>): number {
  return expected ? matched * EXPECTED_WORTH : matched;
}
