import type { FastifyReply } from 'fastify';
import type { ServerResponse } from 'node:http';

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
    private readonly filler: () => string,
  ) {
    this.raw = reply.hijack().raw;
    this.raw.setHeader('content-type', `${type}; charset=utf-8`);
    this.raw.setHeader('cache-control', 'no-store');
    this.timer = setTimeout(() => this.keepAlive(), STATUS_DELAY_MS);
  }

  close(last: string): void {
    clearTimeout(this.timer);
    this.raw.end(last);
  }

  /** Hangs up without ending the body, which is how HTTP says that a response has failed. */
  protected breakOff(last: string): void {
    clearTimeout(this.timer);
    this.raw.write(last, () => this.raw.destroy());
  }

  private keepAlive(): void {
    if (this.raw.destroyed) return;
    this.raw.write(this.filler());
    this.timer = setTimeout(() => this.keepAlive(), KEEP_ALIVE_MS);
  }
}

/** One JSON value, after as much white space as it takes. */
export class SlowJson extends SlowResponse {
  constructor(reply: FastifyReply) {
    super(reply, 'application/json', () => '\n');
  }

  end(body: object): void {
    this.close(JSON.stringify(body));
  }

  /** Under status 200, a client would take a complete body for an answer. */
  fail(status: number, body: object): void {
    if (this.raw.headersSent) return this.breakOff(JSON.stringify(body));
    this.raw.statusCode = status;
    this.end(body);
  }
}

/** Server-sent events. */
export class EventStream extends SlowResponse {
  constructor(reply: FastifyReply, keepAlive: () => string) {
    super(reply, 'text/event-stream', keepAlive);
    this.raw.flushHeaders();
  }

  send(events: string): void {
    if (events) this.raw.write(events);
  }
}
