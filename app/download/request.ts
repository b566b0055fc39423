import { hubFailure, networkReason, requestedWait, TransientError, type Subject } from './errors';
import { fetchThrough, proxyFor } from './proxy';
import type { HubSettings } from './settings';

const MAX_REDIRECTS = 10;

export interface HubRequest {
  url: string;
  subject: Subject;
  headers?: Record<string, string>;
  /** Only finds where the Hub sends it, and fetches nothing. */
  locating?: boolean;
  signal: AbortSignal;
}

export interface Reply {
  /** Where the redirects led. */
  url: URL;
  response: Response;
  body: AsyncIterable<Uint8Array>;
}

/** One request and its redirects. Every wait for the network is timed, and nothing else is. */
class Exchange {
  private readonly connection = new AbortController();
  private readonly abort = (): void => this.connection.abort();
  private url: URL;
  private proxy: URL | undefined;

  constructor(
    private readonly settings: HubSettings,
    private readonly request: HubRequest,
  ) {
    this.url = new URL(request.url);
    request.signal.addEventListener('abort', this.abort);
  }

  close(): void {
    this.request.signal.removeEventListener('abort', this.abort);
    this.abort();
  }

  async open(): Promise<Reply> {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      this.proxy = await proxyFor(this.url);
      const response = await this.timed(this.send());
      if (response.ok) return { url: this.url, response, body: this.read(response) };
      const location = response.headers.get('location');
      if (response.status >= 400 || !location) throw this.failure(response);
      await this.timed(response.arrayBuffer());
      this.url = new URL(location, this.url);
      if (this.request.locating && !isOnHub(this.url, this.settings)) {
        return { url: this.url, response, body: this.read(response) };
      }
    }
    throw new Error(`${this.url.host} keeps redirecting ${this.request.subject.repository}.`);
  }

  private send(): Promise<Response> {
    const { token } = this.settings;
    const method = this.request.locating ? 'HEAD' : 'GET';
    const headers: Record<string, string> = { 'user-agent': 'tributary', ...this.request.headers };
    if (token && isOnHub(this.url, this.settings)) headers.authorization = `Bearer ${token}`;
    return fetchThrough(this.proxy, this.url, { method, headers, signal: this.connection.signal });
  }

  private failure(response: Response): Error {
    if (isOnHub(this.url, this.settings)) {
      return hubFailure(response, this.request.subject, this.settings.token !== undefined);
    }
    // Worth another try, as the Hub can sign a new link, whatever was wrong with this one.
    const message = `${this.url.host} refused the download (HTTP ${response.status}).`;
    return new TransientError(message, requestedWait(response.headers));
  }

  private async *read(response: Response): AsyncGenerator<Uint8Array> {
    const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
    while (reader) {
      const { done, value } = await this.timed(reader.read());
      if (done) return;
      yield value;
    }
  }

  private async timed<Value>(network: Promise<Value>): Promise<Value> {
    const timer = setTimeout(this.abort, this.settings.stallSeconds * 1000);
    try {
      return await network;
    } catch (error) {
      this.request.signal.throwIfAborted();
      const { host } = this.url;
      if (this.connection.signal.aborted) throw new TransientError(`${host} stopped answering.`);
      const advice = `Check the network${this.proxy ? ` and the proxy ${this.proxy.host}` : ''}.`;
      throw new TransientError(`Could not reach ${host} (${networkReason(error)}). ${advice}`);
    } finally {
      clearTimeout(timer);
    }
  }
}

/** The token goes to this scheme, host and port alone. */
function isOnHub(url: URL, { endpoint }: HubSettings): boolean {
  return url.origin === new URL(endpoint).origin;
}

/** Makes one request, hands a successful reply to `use`, and drops whatever that left unread. */
export async function request<Result>(
  settings: HubSettings,
  wanted: HubRequest,
  use: (reply: Reply) => Promise<Result>,
): Promise<Result> {
  wanted.signal.throwIfAborted();
  const exchange = new Exchange(settings, wanted);
  try {
    return await use(await exchange.open());
  } finally {
    exchange.close();
  }
}
