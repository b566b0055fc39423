import type { FastifyReply } from 'fastify';
import type { ServerResponse } from 'node:http';
import type { ApiError } from '../errors';

/** Under the five seconds that the least patient HTTP clients wait for a byte. */
const KEEP_ALIVE_MS = 3000;
/**
 * The first byte fixes the HTTP status, so it waits this long in case the request fails at once.
 */
const STATUS_DELAY_MS = 500;

/** A response that may take hours. A timer keeps it alive, however long one step takes. */
abstract class SlowResponse {
  protected readonly raw: ServerResponse;
  private timer: NodeJS.Timeout;

  constructor(
    reply: FastifyReply,
    type: string,
    private readonly filler: string,
  ) {
    this.raw = reply.hijack().raw;
    this.raw.setHeader('content-type', `${type}; charset=utf-8`);
    this.raw.setHeader('cache-control', 'no-store');
    this.timer = setTimeout(() => this.keepAlive(), STATUS_DELAY_MS);
  }

  protected close(last: string): void {
    clearTimeout(this.timer);
    this.raw.end(last);
  }

  private keepAlive(): void {
    if (this.raw.destroyed) return;
    this.raw.write(this.filler);
    this.timer = setTimeout(() => this.keepAlive(), KEEP_ALIVE_MS);
  }
}

/** One JSON value, after as much white space as it takes. */
export class SlowJson extends SlowResponse {
  constructor(reply: FastifyReply) {
    super(reply, 'application/json', '\n');
  }

  end(body: object): void {
    this.close(JSON.stringify(body));
  }

  fail({ status, body }: ApiError): void {
    if (!this.raw.headersSent) this.raw.statusCode = status;
    this.end(body);
  }
}

const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

/** Server-sent events. */
export class EventStream extends SlowResponse {
  constructor(reply: FastifyReply) {
    super(reply, 'text/event-stream', ': keep-alive\n\n');
    this.raw.flushHeaders();
  }

  send(events: object[]): void {
    for (const data of events) this.raw.write(event(data));
  }

  end(): void {
    this.close('data: [DONE]\n\n');
  }

  fail({ body }: ApiError): void {
    this.close(event(body));
  }
}
