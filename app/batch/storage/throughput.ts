import type { ThroughputPoint } from '../../protocol/batch';
import type { Statements } from '../../base/statements';

const MAX_POINTS = 120;

export class ThroughputStore {
  constructor(private readonly sql: Statements) {}

  count(job: string, promptTokens: number, outputTokens: number): void {
    this.sql.run(
      `INSERT INTO batch_throughput VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
         prompt_tokens = prompt_tokens + excluded.prompt_tokens,
         output_tokens = output_tokens + excluded.output_tokens`,
      job,
      Math.floor(Date.now() / 1000),
      promptTokens,
      outputTokens,
    );
  }

  /** Rates over equal stretches from the job's start to its latest token. A pause shows as zero. */
  series(job: string): ThroughputPoint[] {
    const { first, span, marks } = this.sql.all<{ first: number; span: number; marks: number }>(
      `SELECT min(second) AS first, max(second) - min(second) + 1 AS span, count(*) AS marks
       FROM batch_throughput WHERE job = ?`,
      job,
    )[0]!;
    if (marks === 0) return [];
    // A wide step gives all its tokens at once, so a stretch must hold several steps.
    const width = Math.ceil(span / Math.min(MAX_POINTS, marks === span ? span : marks / 4));
    const sums = this.sql.all<{ stretch: number; prompt: number; output: number }>(
      `SELECT CAST((second - ?) / ? AS INTEGER) AS stretch,
         total(prompt_tokens) AS prompt, total(output_tokens) AS output
       FROM batch_throughput WHERE job = ? GROUP BY stretch`,
      first,
      width,
      job,
    );
    const byStretch = new Map(sums.map((sum) => [sum.stretch, sum]));
    return Array.from({ length: Math.ceil(span / width) }, (_, stretch) => {
      const { prompt = 0, output = 0 } = byStretch.get(stretch) ?? {};
      const seconds = Math.min(width, span - stretch * width);
      return {
        time: (first + stretch * width) * 1000,
        promptTokensPerSecond: prompt / seconds,
        outputTokensPerSecond: output / seconds,
      };
    });
  }
}
