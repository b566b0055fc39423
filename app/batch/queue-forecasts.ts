import { Mutex } from '../base/mutex';
import type { Forecast } from '../protocol/batch';
import { areLengthsUnknown, guessLengths } from './answer-lengths';
import { forecast } from './forecast';
import type { Dependencies } from './job-run';
import type { Stretch } from './schedule';
import type { StoredJob } from './storage/jobs';

const INTERVAL_MS = 30_000;

interface Outlook {
  /** Null for a trial or a retry, which leave part of the job undone. */
  forecast: Forecast | null;
  stretches: Stretch[];
}

/** When each job in the queue will run, given the time that those ahead of it take. */
export class QueueForecasts {
  private outlooks = new Map<string, Outlook>();
  private readonly mutex = new Mutex();
  private order = '';
  private madeAt = -Infinity;

  /** `widthOf` gives that of the job that is running. */
  constructor(
    private readonly dependencies: Dependencies,
    private readonly widthOf: (id: string) => number | undefined,
  ) {}

  of(id: string): Forecast | null {
    return this.outlooks.get(id)?.forecast ?? null;
  }

  /** Forecasts anew if the queue has changed or the forecasts are old. */
  follow(queue: StoredJob[]): void {
    const order = JSON.stringify(queue.map(({ id, trial, schedule }) => [id, trial, schedule]));
    if (order === this.order && performance.now() - this.madeAt < INTERVAL_MS) return;
    this.order = order;
    this.madeAt = performance.now();
    void this.mutex.run(async () => {
      if (order === this.order) await this.make(queue);
    });
  }

  /** The time that is taken by the jobs ahead of this one, or by all if it is not in the queue. */
  async takenBefore(id?: string): Promise<Stretch[]> {
    await this.idle();
    const place = [...this.outlooks.keys()].indexOf(id ?? '');
    const ahead = [...this.outlooks.values()].slice(0, place < 0 ? undefined : place);
    return ahead.flatMap(({ stretches }) => stretches);
  }

  idle(): Promise<void> {
    return this.mutex.idle();
  }

  private async make(queue: StoredJob[]): Promise<void> {
    const outlooks = new Map<string, Outlook>();
    for (const job of queue) {
      const taken = [...outlooks.values()].flatMap(({ stretches }) => stretches);
      // A job that can't be planned says why when its turn comes.
      const outlook = await this.outlookOf(job, taken).catch(() => undefined);
      if (outlook) outlooks.set(job.id, outlook);
    }
    this.outlooks = outlooks;
    for (const { id } of queue) this.dependencies.changed(id);
  }

  private async outlookOf(job: StoredJob, taken: Stretch[]): Promise<Outlook | undefined> {
    const { store, engine } = this.dependencies;
    const backlog = store.requests.backlog(job.id);
    const isPart = job.trial || store.retries.returnsTo(job.id) !== undefined;
    const requests = isPart ? store.requests.pending(job).length : backlog.requests;
    if (requests === 0) return undefined;
    const share = requests / backlog.requests;
    const { lengths } = backlog;
    const totals = {
      requests,
      promptTokens: share * backlog.promptTokens,
      outputTokens: share * backlog.outputTokens,
      left: {
        prompts: 1 - backlog.startedPromptTokens / Math.max(1, backlog.promptTokens),
        answers: 1 - backlog.sampledTokens / Math.max(1, backlog.outputTokens),
      },
      lengthGuesses: isPart ? undefined : guessLengths(lengths),
      width: this.widthOf(job.id),
    };
    const schedule = job.trial ? { ...job.schedule, hours: null } : job.schedule;
    const { stretches, forecast: made } = await forecast(
      engine,
      { ...job, schedule },
      totals,
      taken,
    );
    made.readyByCheckpoint += job.requests - backlog.requests;
    return { stretches, forecast: isPart ? null : { ...made, rough: areLengthsUnknown(lengths) } };
  }
}
