import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIPv4 } from 'node:net';
import { hostname } from 'node:os';
import type { Listening } from '../../protocol/api';
import { ApiError } from '../errors';

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

export function requireKeyBeyondLoopback({ host, apiKey }: Listening): void {
  if (isLoopback(host) || apiKey !== null) return;
  throw new Error(`Other computers can reach ${host}, so the server needs an API key.`);
}

/**
 * Whether the Host header names this computer. This stops DNS rebinding, where a web page points
 * its own domain at us: the browser then sends that domain as the Host.
 */
function isOwnName(header: string, { host }: Listening, reachedAt = ''): boolean {
  const name = header.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
  if (isLoopback(name)) return true;
  if (isLoopback(host)) return false;
  const computer = hostname().replace(/\.local$/, '');
  const names = [host, reachedAt.replace(/^::ffff:/, ''), computer, `${computer}.local`];
  return names.some((own) => own.toLowerCase() === name);
}

/** OpenAI's clients send it in one header, and Anthropic's in either. */
function holdsKey({ headers }: IncomingMessage, apiKey: string): boolean {
  const digest = (key: string): Buffer => createHash('sha256').update(key).digest();
  const given = [/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1], headers['x-api-key']];
  return given.some((key) => timingSafeEqual(digest(String(key ?? '')), digest(apiKey)));
}

/** Why the request may not be served, if there is a reason. */
export function refusalOf(request: IncomingMessage, listening: Listening): ApiError | undefined {
  const { origin } = request.headers;
  const host = (request.headers.host ?? '').toLowerCase();
  if (!isOwnName(host, listening, request.socket.localAddress)) {
    return new ApiError(403, 'foreign_host', `The Host "${host}" does not name this computer.`);
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    return new ApiError(403, 'foreign_origin', `Pages from ${origin} may not use this server.`);
  }
  if (listening.apiKey !== null && !holdsKey(request, listening.apiKey)) {
    const message =
      'The API key is missing or wrong. Send it as "Authorization: Bearer KEY" or "x-api-key: KEY".';
    return new ApiError(401, 'invalid_api_key', message);
  }
  return undefined;
}
