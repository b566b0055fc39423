import type { Choices } from '../../completion/choices';
import type { ReplyPart } from '../../completion/reply-reader';
import type { ServedRequest } from '../../protocol/api';
import type { GenerationStatus } from '../../protocol/engine';
import { toApiError } from '../errors';

const KEPT_ENDED = 20;
const MAX_NAME_LENGTH = 40;
const MAX_PROBLEM_LENGTH = 300;

/** Where a request came from. */
export interface Origin {
  url: string;
  userAgent?: string;
  fieldNames?: Record<string, string>;
}

/** Keeps one request's line of the list up to date. */
export class LogEntry {
  constructor(
    readonly shown: ServedRequest,
    private readonly origin: Origin,
    private readonly onEnd: () => void,
  ) {}

  noteStatus(status: GenerationStatus): void {
    this.shown.status = status;
    if (status.phase === 'prompt') this.shown.reusedTokens ??= status.doneTokens;
  }

  noteAddition({ ids }: ReplyPart): void {
    this.shown.firstTokenAt ??= Date.now();
    this.shown.outputTokens += ids.length;
  }

  succeed([{ stats }]: Choices): void {
    this.shown.reusedTokens = stats?.reusedTokens ?? 0;
    this.end('answered');
  }

  fail(error: unknown): void {
    const { message } = toApiError(error, this.origin.fieldNames);
    this.shown.problem = message.slice(0, MAX_PROBLEM_LENGTH);
    this.end('failed');
  }

  end(outcome: NonNullable<ServedRequest['outcome']>): void {
    Object.assign(this.shown, { outcome, endedAt: Date.now() });
    this.onEnd();
  }
}

/** The open and recent requests, for Settings. It is only in memory, and has none of their text. */
export class RequestLog {
  private requests: ServedRequest[] = [];
  private lastId = 0;

  constructor(private readonly onChange: () => void) {}

  /** The open ones first, and in each group the newest. */
  list(): ServedRequest[] {
    return this.requests.toSorted((a, b) => +!b.outcome - +!a.outcome || b.id - a.id);
  }

  add(origin: Origin, model: string | null): LogEntry {
    const shown: ServedRequest = {
      id: ++this.lastId,
      route: origin.url,
      client: origin.userAgent?.split(' ', 1)[0]!.slice(0, MAX_NAME_LENGTH) || null,
      model: model?.slice(0, MAX_NAME_LENGTH) ?? null,
      startedAt: Date.now(),
      firstTokenAt: null,
      endedAt: null,
      status: { phase: 'queued' },
      awaitsRetry: false,
      promptTokens: null,
      reusedTokens: null,
      outputTokens: 0,
      outcome: null,
      problem: null,
    };
    this.requests.push(shown);
    this.onChange();
    return new LogEntry(shown, origin, () => this.keepEnded(KEPT_ENDED));
  }

  /** Drops all but those that ended last. */
  keepEnded(count: number): void {
    const ended = this.requests.filter(({ outcome }) => outcome);
    const dropped = ended.sort((a, b) => b.endedAt! - a.endedAt! || b.id - a.id).slice(count);
    this.requests = this.requests.filter((request) => !dropped.includes(request));
    this.onChange();
  }
}
