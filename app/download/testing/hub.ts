import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

export const REPOSITORY = 'tributary/tiny';
export const COMMIT = '0123456789abcdef0123456789abcdef01234567';

const NO_PROXY_VARIABLES = Object.fromEntries(
  ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy']
    .flatMap((name) => [name, name.toUpperCase()])
    .map((name) => [name, undefined]),
);

export interface Logged {
  /** `storage` is the other host, which serves large files through signed links. */
  host: 'hub' | 'storage';
  kind: 'revision' | 'listing' | 'resolve' | 'content';
  file?: string;
  /** Of a `content` request: the bytes asked for, with `end` past the last. */
  start?: number;
  end?: number;
  authorization?: string;
}

export type Fault =
  | { status: number; headers?: Record<string, string>; body?: string }
  /** Sends that many bytes of the body, then nothing more. */
  | { stallAfter: number; then?: () => void }
  | { dropAfter: number }
  | 'ignore-range'
  | 'wrong-range'
  | 'corrupt';

const hex = (algorithm: string, ...parts: (string | Buffer)[]) =>
  parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest('hex');
const isLarge = (name: string) => /\.(safetensors|model)$/.test(name);

export function filesOf(folder: string): Map<string, Buffer> {
  return new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
}

/** A Hub with one model, on two loopback ports, that misbehaves on request. */
export class StandInHub {
  readonly log: Logged[] = [];
  repository = REPOSITORY;
  pageSize = 1000;
  /** How many have been opened to the storage host. */
  storageConnections = 0;
  /** Makes the model gated: only this token may fetch its files. */
  requiredToken: string | undefined;
  /** Asked about every request. */
  fault: (request: Logged) => Fault | undefined = () => undefined;

  private signature = 0;
  private readonly servers = {
    hub: createServer((request, response) => this.answer('hub', request, response)),
    storage: createServer((request, response) => this.answer('storage', request, response)),
  };

  private constructor(readonly files: Map<string, Buffer>) {}

  static async start(files: Map<string, Buffer>): Promise<StandInHub> {
    const hub = new StandInHub(files);
    hub.servers.storage.on('connection', () => hub.storageConnections++);
    for (const server of Object.values(hub.servers)) {
      await once(server.listen(0, '127.0.0.1'), 'listening');
    }
    return hub;
  }

  address(host: Logged['host'] = 'hub'): string {
    return `http://127.0.0.1:${(this.servers[host].address() as AddressInfo).port}`;
  }

  /** Points a process at this Hub, past any proxy that the machine has. */
  environment(): NodeJS.ProcessEnv {
    return { HF_ENDPOINT: this.address(), HF_TOKEN: undefined, ...NO_PROXY_VARIABLES };
  }

  /** Meets the next `times` matching requests with the fault. Returns how many have met it. */
  inject(matches: (request: Logged) => boolean, fault: Fault, times = 1): () => number {
    const earlier = this.fault;
    let met = 0;
    this.fault = (request) => {
      const other = earlier(request);
      if (other || met === times || !matches(request)) return other;
      met++;
      return fault;
    };
    return () => met;
  }

  expireLinks(): void {
    this.signature++;
  }

  stop(): void {
    for (const server of Object.values(this.servers)) server.close().closeAllConnections();
  }

  private answer(host: Logged['host'], request: IncomingMessage, response: ServerResponse): void {
    const url = new URL(request.url!, this.address(host));
    const [, repository, action, revision, name] =
      /^(?:\/api\/models)?\/([^/]+\/[^/]+)\/(\w+)\/([^/]+)\/?(.*)$/.exec(url.pathname) ?? [];
    const logged = this.describe(host, action, decodeURIComponent(name ?? ''), request);
    this.log.push(logged);
    const refuse = (status: number, code: string) =>
      void response.writeHead(status, { 'x-error-code': code }).end();
    const fault = this.fault(logged);

    if (typeof fault === 'object' && 'status' in fault) {
      return void response.writeHead(fault.status, fault.headers).end(fault.body);
    }
    if (repository !== this.repository) return refuse(401, 'RepoNotFound');
    if (revision !== COMMIT && revision !== 'main') return refuse(404, 'RevisionNotFound');
    if (logged.kind === 'revision') return void response.end(JSON.stringify({ sha: COMMIT }));
    if (logged.kind === 'listing') return this.sendPage(url, response);
    if (!this.files.has(logged.file!)) return refuse(404, 'EntryNotFound');
    if (host === 'storage' && !this.honours(url, request))
      return void response.writeHead(403).end();
    if (host === 'hub' && this.requiredToken) {
      if (logged.authorization !== `Bearer ${this.requiredToken}`) return refuse(401, 'GatedRepo');
    }
    if (logged.kind === 'content') return this.sendContent(logged, fault, response);
    if (!isLarge(logged.file!)) return void response.end();
    const link = new URL(`${url.pathname}?signature=${this.signature}`, this.address('storage'));
    if (request.headers.range) link.searchParams.set('range', request.headers.range);
    response.writeHead(302, { location: link.href }).end();
  }

  /** A link expires, takes only GET, and is bound to the range that it was resolved with, if any. */
  private honours({ searchParams }: URL, { method, headers: { range } }: IncomingMessage): boolean {
    const isCurrent = searchParams.get('signature') === `${this.signature}`;
    return isCurrent && method === 'GET' && (searchParams.get('range') ?? range) === range;
  }

  private describe(
    host: Logged['host'],
    action: string | undefined,
    file: string,
    { method, headers: { range, authorization } }: IncomingMessage,
  ): Logged {
    if (!file) return { host, authorization, kind: action === 'tree' ? 'listing' : 'revision' };
    if (method === 'HEAD' || (host === 'hub' && isLarge(file)))
      return { host, authorization, kind: 'resolve', file };
    const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(range ?? '')!;
    return { host, authorization, kind: 'content', file, start: +first!, end: +last! + 1 };
  }

  private sendPage(url: URL, response: ServerResponse): void {
    const start = Number(url.searchParams.get('cursor'));
    const end = start + this.pageSize;
    if (end < this.files.size) {
      response.setHeader('link', `<${url.origin}${url.pathname}?cursor=${end}>; rel="next"`);
    }
    const entries = [...this.files].slice(start, end).map(([path, content]) => ({
      type: 'file',
      path,
      size: content.length,
      ...(isLarge(path)
        ? { oid: hex('sha1', 'a pointer'), lfs: { oid: hex('sha256', content) } }
        : { oid: hex('sha1', `blob ${content.length}\0`, content) }),
    }));
    response.end(JSON.stringify(entries));
  }

  private sendContent(logged: Logged, fault: Fault | undefined, response: ServerResponse): void {
    const content = this.files.get(logged.file!)!;
    if (fault === 'ignore-range') return void response.end(content);
    const start = logged.start! + (fault === 'wrong-range' ? 1 : 0);
    const body = Buffer.from(content.subarray(start, logged.end));
    if (fault === 'corrupt') body[body.length - 1]! ^= 1;
    response.writeHead(206, {
      'content-length': body.length,
      'content-range': `bytes ${start}-${start + body.length - 1}/${content.length}`,
    });
    if (typeof fault === 'object' && 'stallAfter' in fault) {
      response.write(body.subarray(0, fault.stallAfter), () => fault.then?.());
    } else if (typeof fault === 'object' && 'dropAfter' in fault) {
      response.write(body.subarray(0, fault.dropAfter), () => response.socket?.end());
    } else response.end(body);
  }
}
