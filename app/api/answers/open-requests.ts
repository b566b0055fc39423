import { isDeepStrictEqual } from 'node:util';
import type { Choices } from '../../completion/choices';
import type { ReplyPart } from '../../completion/reply-reader';
import type { SystemService } from '../../system/service';
import { ApiError } from '../errors';
import {
  answerQuestion,
  prepareQuestion,
  type Dependencies,
  type Listener,
  type Question,
} from './answer';
import type { LiveRequest } from './request';

export const MAX_OPEN_REQUESTS = 32;
/** OpenAI's clients pause for at most eight seconds before they try again. */
const RETRY_WAIT_MS = 30_000;

export interface Client {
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

  constructor(
    dependencies: Dependencies,
    readonly request: LiveRequest,
  ) {
    const { signal } = this.stopRequest;
    this.question = prepareQuestion(dependencies, request, signal);
    this.result = this.question
      .then((question) =>
        answerQuestion(dependencies, question, {
          signal,
          onUpdate: (added, index) => this.pass(added, index),
        }),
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
    const question = await this.question;
    if (!client.signal.aborted) this.listener = client.begin(question);
    return this.result;
  }

  stop(): void {
    this.stopWaiting();
    this.stopRequest.abort();
  }

  private stopWaiting(): void {
    clearTimeout(this.giveUp);
    this.giveUp = undefined;
  }

  private desert(): void {
    this.listener = undefined;
    if (this.answering || this.stopRequest.signal.aborted) this.stop();
    else this.giveUp = setTimeout(() => this.stop(), RETRY_WAIT_MS);
  }

  private pass(addition: ReplyPart, index: number): void {
    this.answering = true;
    // With nobody listening, the prompt's saved state is all that a retry needs.
    if (this.listener) this.listener(addition, index);
    else this.stop();
  }
}

/** The requests that are open. The engine decides how many of them share a step. */
export class OpenRequests {
  private readonly open = new Set<Work>();

  constructor(
    private readonly dependencies: Dependencies,
    private readonly system: SystemService,
  ) {}

  answer(request: LiveRequest, client: Client): Promise<Choices> {
    const deserted = [...this.open].filter((work) => work.awaitsRetry);
    const earlier = deserted.find((work) => isDeepStrictEqual(work.request, request));
    if (earlier) return earlier.serve(client);
    if (this.open.size >= MAX_OPEN_REQUESTS) this.makeRoom(deserted[0]);
    return this.start(request).serve(client);
  }

  async stop(): Promise<void> {
    for (const work of this.open) work.stop();
    await Promise.allSettled([...this.open].map((work) => work.result));
  }

  private makeRoom(deserted: Work | undefined): void {
    if (!deserted) {
      const message = `${MAX_OPEN_REQUESTS} requests are open already. Try later, or send a batch.`;
      throw new ApiError(429, 'queue_full', message);
    }
    deserted.stop();
    this.open.delete(deserted);
  }

  private start(request: LiveRequest): Work {
    const work = new Work(this.dependencies, request);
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
