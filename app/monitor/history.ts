import { RANGES, type Range } from '../protocol/monitor';
import { addFields, emptySample, merge, type Sample } from './sample';

/** A timer that fires a moment early must still end a point. */
const SLACK_MS = 100;

export type SamplesByRange = Record<Range, Sample[]>;

/** Keeps what is still in range, and adds empty points for the time since, when nothing ran. */
function continued(samples: Sample[], range: Range, time: number): Sample[] {
  const { seconds, pointSeconds } = RANGES[range];
  const kept = samples.filter(({ end }) => end > time - seconds * 1000 && end <= time);
  for (let start = kept.at(-1)?.end ?? time; start < time; start += pointSeconds * 1000) {
    kept.push(emptySample(start, Math.min(time, start + pointSeconds * 1000)));
  }
  return kept;
}

/** Every range's points. Coarser ones reach further back, so the size never grows. */
export class History {
  readonly ranges: SamplesByRange = { minute: [], tenMinutes: [], hour: [], night: [] };

  /** Goes on at `time` from what an earlier process recorded. */
  constructor(time: number, earlier: Partial<SamplesByRange> = {}) {
    for (const range of Object.keys(RANGES) as Range[]) {
      // An earlier release may have recorded fewer figures.
      const samples = earlier[range]?.map((sample) => ({ ...emptySample(0), ...sample }));
      this.ranges[range] = continued(samples ?? [], range, time);
    }
  }

  add(sample: Sample): void {
    for (const range of Object.keys(RANGES) as Range[]) {
      const { seconds, pointSeconds } = RANGES[range];
      // Points can lie in the future if the clock was set back.
      const kept = this.ranges[range].filter(
        ({ end }) => end > sample.end - seconds * 1000 && end <= sample.start,
      );
      const last = kept.at(-1);
      const isOpen = last && last.end - last.start < pointSeconds * 1000 - SLACK_MS;
      kept.push(isOpen ? merge(kept.pop()!, sample) : { ...sample });
      this.ranges[range] = kept;
    }
  }

  /**
   * Spreads tokens over the time it took to make them. A step can last a minute, and its tokens
   * would otherwise show as a burst in its last second.
   */
  credit(
    { tokens, decoding }: Pick<Sample, 'tokens' | 'decoding'>,
    start: number,
    end: number,
  ): void {
    for (const sample of Object.values(this.ranges).flat()) {
      const overlap = Math.min(end, sample.end) - Math.max(start, sample.start);
      if (overlap <= 0) continue;
      sample.tokens = addFields(sample.tokens, tokens, overlap / (end - start));
      sample.decoding = addFields(sample.decoding, decoding, overlap / (end - start));
    }
  }
}
