import { isDeepStrictEqual } from 'node:util';
import type { Choices } from '../../completion/choices';
import type { ReplyPart } from '../../completion/reply-reader';
import type { SystemService } from '../../system/service';
import { ApiError } from '../errors';
import {
  answerQuestion,
  prepareQuestion,
  tokenizeQuestion,
  type Dependencies,
  type Listener,
  type Question,
} from './answer';
import type { LiveRequest } from './request';
import type { LogEntry, Origin, RequestLog } from './request-log';

export const MAX_OPEN_REQUESTS = 32;
/** OpenAI's clients pause for at most eight seconds before they try again. */
const RETRY_WAIT_MS = 30_000;
/** For this long, a request that the user stopped is refused if its client sends it again. */
const STAY_STOPPED_MS = 10_000;

const stoppedByUser = (): ApiError =>
  new ApiError(400, 'stopped', 'The request was stopped in the settings of Tributary.');

export interface Client {
  origin: Origin;
  /** Aborts when it hangs up. */
  signal: AbortSignal;
  /** Called once the request is accepted. Returns what takes each addition to the reply. */
  begin(question: Question): Listener;
}

/**
 * One request's work. A pass over a prompt can take minutes and is lost if it is stopped, so it
 * outlives its client for a while, and a client that sends the same request again takes it over.
 */
class Work {
  readonly result: Promise<Choices>;
  private readonly question: Promise<Question>;
  private readonly stopRequest = new AbortController();
  private listener: Listener | undefined;
  private answering = false;
  private giveUp: NodeJS.Timeout | undefined;
  private stoppedAs: 'stopped' | 'deserted' | undefined;

  constructor(
    dependencies: Dependencies,
    readonly request: LiveRequest,
    readonly entry: LogEntry,
  ) {
    const { signal } = this.stopRequest;
    this.question = prepareQuestion(dependencies, request, signal);
    this.result = this.question
      .then((question) => {
        entry.shown.promptTokens = question.prepared.prompt.length;
        return answerQuestion(dependencies, question, {
          signal,
          onUpdate: (added, index) => this.pass(added, index),
          onStatus: (status) => entry.noteStatus(status),
        });
      })
      .then(
        (choices) => {
          entry.succeed(choices);
          return choices;
        },
        (error: unknown) => {
          if (this.stoppedAs) entry.end(this.stoppedAs);
          else entry.fail(error);
          throw this.stoppedAs === 'stopped' ? stoppedByUser() : error;
        },
      )
      .finally(() => this.stop());
  }

  get awaitsRetry(): boolean {
    return this.giveUp !== undefined;
  }

  async serve(client: Client): Promise<Choices> {
    this.stopWaiting();
    if (client.signal.aborted) this.desert();
    client.signal.addEventListener('abort', () => this.desert());
    // Its failure is the result's too.
    const question = await this.question.catch(() => undefined);
    if (question && !client.signal.aborted) this.listener = client.begin(question);
    return this.result;
  }

  stop(cause?: 'stopped' | 'deserted'): void {
    this.stoppedAs ??= cause;
    this.stopWaiting();
    this.stopRequest.abort();
  }

  private stopWaiting(): void {
    clearTimeout(this.giveUp);
    this.giveUp = undefined;
    this.entry.shown.awaitsRetry = false;
  }

  private desert(): void {
    this.listener = undefined;
    if (this.answering || this.stopRequest.signal.aborted) return this.stop('deserted');
    this.giveUp = setTimeout(() => this.stop('deserted'), RETRY_WAIT_MS);
    this.entry.shown.awaitsRetry = true;
  }

  private pass(addition: ReplyPart, index: number): void {
    this.answering = true;
    this.entry.noteAddition(addition);
    // With nobody listening, the prompt's saved state is all that a retry needs.
    if (this.listener) this.listener(addition, index);
    else this.stop('deserted');
  }
}

/** The requests that are open. The engine decides how many of them share a step. */
export class OpenRequests {
  private readonly open = new Set<Work>();
  private readonly justStopped = new Set<LiveRequest>();
  private counting = 0;

  constructor(
    private readonly dependencies: Dependencies,
    private readonly system: SystemService,
    readonly log: RequestLog,
  ) {}

  answer(request: LiveRequest, client: Client): Promise<Choices> {
    const isSame = (other: LiveRequest): boolean => isDeepStrictEqual(other, request);
    if ([...this.justStopped].some(isSame)) throw stoppedByUser();
    const earlier = [...this.open].find((work) => work.awaitsRetry && isSame(work.request));
    if (earlier) return earlier.serve(client);
    this.makeRoom();
    return this.start(request, client.origin).serve(client);
  }

  async countTokens(request: LiveRequest, signal: AbortSignal): Promise<number> {
    this.makeRoom();
    this.counting++;
    const question = tokenizeQuestion(this.dependencies, request, signal);
    return (await question.finally(() => this.counting--)).prepared.prompt.length;
  }

  /** Does nothing if it has ended meanwhile. */
  stopOne(id: number): void {
    const work = [...this.open].find(({ entry }) => entry.shown.id === id);
    if (!work) return;
    work.stop('stopped');
    this.justStopped.add(work.request);
    setTimeout(() => this.justStopped.delete(work.request), STAY_STOPPED_MS).unref();
  }

  async stop(): Promise<void> {
    for (const work of this.open) work.stop();
    await Promise.allSettled([...this.open].map((work) => work.result));
  }

  private makeRoom(): void {
    if (this.open.size + this.counting < MAX_OPEN_REQUESTS) return;
    const deserted = [...this.open].find((work) => work.awaitsRetry);
    if (!deserted) {
      const message = `${MAX_OPEN_REQUESTS} requests are open already. Try later, or send a batch.`;
      throw new ApiError(429, 'queue_full', message);
    }
    deserted.stop('deserted');
    this.open.delete(deserted);
  }

  private start(request: LiveRequest, origin: Origin): Work {
    const work = new Work(this.dependencies, request, this.log.add(origin, request.model));
    const activity = this.system.beginActivity('Answering an API request');
    const release = (): void => {
      this.open.delete(work);
      activity.end();
    };
    this.open.add(work);
    work.result.then(release, release);
    return work;
  }
}
