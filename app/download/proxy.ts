import type { Dispatcher } from 'undici';

/** Answers as a PAC script does: `PROXY host:8080; DIRECT`. */
type SystemProxies = (origin: string) => Promise<string>;

const PAC_SCHEMES: Record<string, string> = { PROXY: 'http', HTTPS: 'https', SOCKS5: 'socks5' };

let systemProxies: SystemProxies | undefined;
/** One for each proxy, so that connections are used again. */
const dispatchers = new Map<string, Dispatcher>();

/** Only the app can read the system's settings. Call it before the services start. */
export function useSystemProxies(ask: SystemProxies | undefined): void {
  systemProxies = ask;
}

function fromVariables({ protocol }: URL): URL | undefined {
  const name = [`${protocol.slice(0, -1)}_proxy`, 'all_proxy']
    .flatMap((lower) => [lower, lower.toUpperCase()])
    .find((candidate) => process.env[candidate]?.trim());
  if (!name) return undefined;
  const value = process.env[name]!.trim();
  // The proxy always looks up the host's name, which is what socks5h asks for.
  const address = value.includes('://') ? value.replace(/^socks5h/i, 'socks5') : `http://${value}`;
  if (/^(https?|socks5?):/i.test(address) && URL.canParse(address)) return new URL(address);
  // Not quoted, as it may hold a password.
  throw new Error(`${name} must be an http, https or socks5 address, such as http://proxy:8080.`);
}

async function fromSystem({ origin }: URL): Promise<URL | undefined> {
  const [, kind = 'DIRECT', host] =
    /^(\w+) ?([^;]*)/.exec((await systemProxies?.(origin)) ?? '') ?? [];
  if (kind === 'DIRECT') return undefined;
  if (kind in PAC_SCHEMES) return new URL(`${PAC_SCHEMES[kind]}://${host}`);
  throw new Error(`The system's proxy ${host} is of the kind ${kind}, which Tributary cannot use.`);
}

/** The usual variables come before the system's settings. */
export async function proxyFor(url: URL): Promise<URL | undefined> {
  return fromVariables(url) ?? fromSystem(url);
}

/** Like `fetch`. Hosts in `NO_PROXY` are reached directly all the same. */
export async function fetchThrough(
  proxy: URL | undefined,
  url: URL,
  init: { method: string; headers: Record<string, string>; signal: AbortSignal },
): Promise<Response> {
  // Loaded late, as most commands never use the network.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const address = proxy?.href ?? '';
  // Proxies commonly refuse a tunnel to a port for plain HTTP.
  const options = { httpProxy: address, httpsProxy: address, proxyTunnel: false };
  const dispatcher = dispatchers.get(address) ?? new EnvHttpProxyAgent(options);
  dispatchers.set(address, dispatcher);
  return fetch(url, { ...init, redirect: 'manual', dispatcher });
}
