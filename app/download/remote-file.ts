import type { Transfer } from '../checkpoint/source';
import { TransientError, type Subject } from './errors';
import type { HubFile } from './listing';
import { isOnHub, request, type Reply } from './request';
import { withRetries } from './retry';
import type { HubSettings } from './settings';

/** From `start` up to, but not including, `end`. */
interface Range {
  start: number;
  end: number;
}

export type Sink = (bytes: Uint8Array) => void | Promise<void>;

/** One file at a pinned revision, read by ranges. */
export class RemoteFile {
  /** The Hub counts each link that it signs against the rate limit, so one is kept while it works. */
  private signedLink: string | undefined;

  constructor(
    private readonly settings: () => HubSettings,
    private readonly subject: Subject,
    readonly listed: HubFile,
  ) {}

  /** Gives `sink` each byte of the range once and in order, over as many connections as it takes. */
  async stream({ start, end }: Range, transfer: Transfer, sink: Sink): Promise<void> {
    let position = start;
    const receive = async (reply: Reply): Promise<void> => {
      let offset = this.offsetOf(reply.response, position);
      for await (const piece of reply.body) {
        const wanted = piece.subarray(position - offset, end - offset);
        await sink(wanted);
        position += wanted.length;
        offset += piece.length;
        await transfer.onBytes(piece.length);
        if (offset >= end) break;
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
    { start, end }: Range,
    signal: AbortSignal,
    receive: (reply: Reply) => Promise<void>,
  ): Promise<void> {
    const settings = this.settings();
    const { repository, revision } = this.subject;
    const { name } = this.listed;
    const url =
      this.signedLink ??
      `${settings.endpoint}/${repository}/resolve/${revision}/${encodeURIComponent(name)}`;
    const subject = { ...this.subject, file: name };
    const headers = { range: `bytes=${start}-${end - 1}` };
    try {
      await request(settings, { url, subject, headers, signal }, (reply) => {
        if (!isOnHub(new URL(reply.response.url), settings)) this.signedLink = reply.response.url;
        return receive(reply);
      });
    } catch (error) {
      this.signedLink = undefined;
      throw error;
    }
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
