import { Piscina } from 'piscina';
import { Mutex } from './mutex';

/** The build puts workers beside this file's bundle. For source, `scripts/workers.js` builds them. */
const WORKERS = import.meta.url.endsWith('.ts') ? '../../.cache/workers/' : './';

/** A `*.worker.ts` exports its tasks. What each takes and gives is copied between the threads. */
type Tasks = Record<string, (input: never) => unknown>;

export interface ThreadLimits {
  /** For each task, from its start. */
  seconds?: number;
  heapMegabytes?: number;
  /** The thread ends after this long without a task. `Infinity` keeps what the worker holds. */
  idleSeconds?: number;
}

/** A task was stopped at a limit. The message completes "It…". */
export class OverLimit extends Error {}

/**
 * Runs a worker's tasks one at a time, off the services' thread. The thread starts when needed, is
 * replaced when a task is stopped, and keeps the process alive only while it works.
 */
export class TaskThread<Worker extends Tasks> {
  private readonly turns = new Mutex();
  private pool: Piscina | undefined;

  /** `name` is that of a file `NAME.worker.ts`, anywhere in `app/`. */
  constructor(
    private readonly name: string,
    private readonly limits: ThreadLimits = {},
  ) {}

  /** An error that the task throws arrives with its message, but not its class. */
  run<Name extends keyof Worker & string>(
    task: Name,
    input: Parameters<Worker[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Worker[Name]>>> {
    return this.turns.run(() => this.runNow(task, input, signal)) as Promise<
      Awaited<ReturnType<Worker[Name]>>
    >;
  }

  private async runNow(name: string, input: unknown, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const { seconds, heapMegabytes } = this.limits;
    const stop = new AbortController();
    const cancel = (): void => stop.abort(signal?.reason);
    const overrun = (): void => stop.abort(new OverLimit(`took more than ${seconds} seconds`));
    const timer = seconds && setTimeout(overrun, seconds * 1000);
    signal?.addEventListener('abort', cancel);
    try {
      this.pool ??= this.createPool();
      return await this.pool.run(input, { name, signal: stop.signal });
    } catch (error) {
      stop.signal.throwIfAborted();
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new OverLimit(`needed more than ${heapMegabytes} MB of memory`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  private createPool(): Piscina {
    const { heapMegabytes, idleSeconds = 60 } = this.limits;
    const file = `${WORKERS}${this.name}.worker.js`;
    return new Piscina({
      filename: new URL(file, import.meta.url).href,
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: idleSeconds * 1000,
      resourceLimits: { maxOldGenerationSizeMb: heapMegabytes },
      // Otherwise an idle worker blocks, and runs no timers or garbage collection.
      atomics: 'disabled',
    });
  }
}
