import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { TransientError } from '../download/errors';
import type { CallContext } from '../protocol/contract';
import { errorMessage } from '../protocol/messages';
import type { TaskProgress } from '../protocol/models';
import type { Work } from '../store/work';
import { Meter } from './meter';

export const PROGRESS_MS = 250;
const RECHECK_MS = 250;
const RETRY_SECONDS = { first: 1, longest: 60 };

/** Has the task wait until `isOver`, and then go on from its last commit. */
export class Hindrance extends Error {
  constructor(
    message: string,
    readonly isOver: () => boolean,
  ) {
    super(message);
  }
}

export interface TaskOptions {
  kind: TaskProgress['kind'];
  maxBytesPerSecond: () => number;
  /** Otherwise the task fails where it would wait. */
  isPatient?: boolean;
}

/** One install, move, verify or repair, from its start until it ends or is stopped. */
export class Task<Result = unknown> {
  readonly result: Promise<Result>;
  /** Resolves when `result` settles, either way. */
  readonly ended: Promise<unknown>;
  private readonly stopping = new AbortController();
  private readonly meter: Meter;
  private waitingFor: string | null = null;

  constructor(
    private readonly options: TaskOptions,
    [doneBytes, totalBytes]: [number, number],
    operation: (work: Work) => Promise<Result>,
  ) {
    const meter = (this.meter = new Meter(this.stopping.signal, options.maxBytesPerSecond));
    meter.reach(doneBytes, totalBytes);
    this.result = this.persist(operation);
    this.ended = Promise.allSettled([this.result]);
  }

  get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  get progress(): TaskProgress {
    const { doneBytes, totalBytes } = this.meter;
    const bytesPerSecond = this.waitingFor ? 0 : this.meter.bytesPerSecond;
    return {
      kind: this.options.kind,
      state: this.waitingFor ? 'waiting' : 'running',
      doneBytes,
      totalBytes,
      bytesPerSecond,
      secondsLeft: bytesPerSecond > 0 ? (totalBytes - doneBytes) / bytesPerSecond : null,
      maxBytesPerSecond: this.options.maxBytesPerSecond(),
      message: this.waitingFor,
    };
  }

  /** Reports progress until the task ends. Rejects only if the caller gives up. */
  async follow({ signal, report }: CallContext<TaskProgress>): Promise<void> {
    const timer = setInterval(() => report(this.progress), PROGRESS_MS);
    const following = new AbortController();
    try {
      signal.throwIfAborted();
      await Promise.race([this.ended, once(signal, 'abort', { signal: following.signal })]);
      signal.throwIfAborted();
    } finally {
      clearInterval(timer);
      following.abort();
    }
  }

  async stop(reason: string): Promise<void> {
    this.stopping.abort(new Error(reason));
    await this.ended;
  }

  /** An operation goes on from its last commit, so after a passing fault it is simply run again. */
  private async persist(operation: (work: Work) => Promise<Result>): Promise<Result> {
    const { signal } = this.stopping;
    let seconds = RETRY_SECONDS.first;
    for (;;) {
      const before = this.meter.doneBytes;
      try {
        return await operation(this.meter);
      } catch (error) {
        signal.throwIfAborted();
        if (this.meter.doneBytes > before) seconds = RETRY_SECONDS.first;
        await this.waitOut(error, seconds).finally(() => signal.throwIfAborted());
        seconds = Math.min(2 * seconds, RETRY_SECONDS.longest);
      }
    }
  }

  /** Throws the error unless time may cure it. */
  private async waitOut(error: unknown, seconds: number): Promise<void> {
    const { signal } = this.stopping;
    const cause =
      error instanceof Error && error.cause instanceof TransientError ? error.cause : error;
    if (
      !this.options.isPatient ||
      !(cause instanceof TransientError || cause instanceof Hindrance)
    ) {
      throw error;
    }
    this.waitingFor = errorMessage(cause);
    if (cause instanceof Hindrance) {
      do await sleep(RECHECK_MS, undefined, { signal });
      while (!cause.isOver());
    } else await sleep(1000 * Math.max(seconds, cause.waitSeconds), undefined, { signal });
    this.waitingFor = null;
  }
}
