import { Mutex } from '../base/mutex';
import type { Transfer } from '../checkpoint/source';
import { TransientError, type Subject } from './errors';
import type { HubFile } from './listing';
import { request, type Reply } from './request';
import { withRetries } from './retry';
import type { HubSettings } from './settings';

/** From `start` up to, but not including, `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

export type Sink = (bytes: Uint8Array) => void | Promise<void>;

/** One file at a pinned revision, read by ranges. */
export class RemoteFile {
  /** Whether the server answered the last request for a range with the whole file. */
  ignoresRanges = false;
  /** The Hub counts each link that it signs against the rate limit, so one is kept while it works. */
  private link: string | undefined;
  private readonly resolving = new Mutex();

  constructor(
    private readonly settings: () => HubSettings,
    private readonly subject: Subject,
    readonly listed: HubFile,
  ) {}

  /** Gives `sink` each byte of the range once and in order, over as many connections as it takes. */
  async stream({ start, end }: ByteRange, transfer: Transfer, sink: Sink): Promise<void> {
    let position = start;
    const receive = async (reply: Reply): Promise<void> => {
      let offset = this.offsetOf(reply.response, position);
      this.ignoresRanges = reply.response.status === 200;
      for await (const piece of reply.body) {
        const wanted = piece.subarray(position - offset, end - offset);
        await sink(wanted);
        position += wanted.length;
        offset += piece.length;
        await transfer.onBytes(piece.length);
        // A reply that is read to its end leaves its connection open for the next.
        if (offset > end) break;
      }
      if (position < end) throw new TransientError(`${this.listed.name} arrived cut short.`);
    };
    const attempt = async (): Promise<void> => {
      if (position < end) await this.fetch({ start: position, end }, transfer.signal, receive);
    };
    await withRetries(attempt, transfer.signal, () => position);
  }

  fill(target: Uint8Array, start: number, transfer: Transfer): Promise<void> {
    const { name, size } = this.listed;
    const end = start + target.length;
    if (end > size)
      return Promise.reject(new Error(`${name} ends at byte ${size}, before ${end}.`));
    let filled = 0;
    return this.stream({ start, end }, transfer, (bytes) => {
      target.set(bytes, filled);
      filled += bytes.length;
    });
  }

  private async fetch(
    { start, end }: ByteRange,
    signal: AbortSignal,
    receive: (reply: Reply) => Promise<void>,
  ): Promise<void> {
    const url = await this.resolving.run(async () => (this.link ??= await this.resolve(signal)));
    const headers = { range: `bytes=${start}-${end - 1}` };
    let answered = false;
    try {
      await request(this.settings(), { url, subject: this.subject, headers, signal }, (reply) => {
        answered = true;
        return receive(reply);
      });
    } finally {
      if (!answered && !signal.aborted && this.link === url) this.link = undefined;
    }
  }

  /** Names no range, as a link that is signed for one is refused for any other. */
  private resolve(signal: AbortSignal): Promise<string> {
    const { subject } = this;
    const settings = this.settings();
    const name = this.listed.name.replace(/[^/]+/g, encodeURIComponent);
    const path = `${subject.repository}/resolve/${subject.revision}/${name}`;
    const wanted = { url: `${settings.endpoint}/${path}`, subject, signal, locating: true };
    return request(settings, wanted, ({ url }) => Promise.resolve(url.href));
  }

  /** Where in the file a reply's body begins. A server may ignore the range and send it all. */
  private offsetOf({ status, headers }: Response, wanted: number): number {
    const { name, size } = this.listed;
    const length = Number(headers.get('content-length') ?? size);
    if (status === 200 && (length === size || headers.has('content-encoding'))) return 0;
    const [, first, total] =
      /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get('content-range') ?? '') ?? [];
    if (status === 206 && Number(first) === wanted && Number(total) === size) return wanted;
    throw new TransientError(`The server sent other bytes than were asked of ${name}.`);
  }
}
