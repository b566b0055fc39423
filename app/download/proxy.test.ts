import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openHubSource } from './hub-source';
import { proxyFor, useSystemProxies } from './proxy';
import { REPOSITORY } from './testing/hub';
import { startProxy } from './testing/proxy';
import { serveHub } from './testing/serve';

const shard = randomBytes(1000);
const { signal } = new AbortController();

async function start() {
  const hub = await serveHub(new Map([['model.safetensors', shard]]));
  const proxy = await startProxy(hub);
  onTestFinished(() => {
    proxy.stop();
    useSystemProxies(undefined);
  });
  async function download() {
    const source = await openHubSource({ repository: REPOSITORY }, signal, () => undefined);
    expect(await source.read('model.safetensors', signal)).toEqual(shard);
  }
  return { hub, proxy, download };
}

test.each([
  ['http_proxy', 'http://'],
  ['HTTP_PROXY', ''],
  ['ALL_PROXY', 'http://'],
])('every request goes through the proxy in %s', async (name, scheme) => {
  const { hub, proxy, download } = await start();
  vi.stubEnv(name, `${scheme}ana:p%40ss@${proxy.host}`);
  await download();
  expect(proxy.log.map(({ target, authorization }) => [target, authorization])).toEqual(
    hub.log.map(({ host }) => [hub.address(host), `Basic ${btoa('ana:p@ss')}`]),
  );
});

test('a host in NO_PROXY is reached directly', async () => {
  const { hub, proxy, download } = await start();
  vi.stubEnv('HTTP_PROXY', proxy.host);
  vi.stubEnv('NO_PROXY', `localhost, ${new URL(hub.address()).host}`);
  await download();
  expect(proxy.log).toMatchObject([{ target: hub.address('storage') }]);
});

test('HTTPS asks for a tunnel, and a refusal names the proxy but not its password', async () => {
  const { hub, proxy, download } = await start();
  const { host } = new URL(hub.address());
  vi.stubEnv('HF_ENDPOINT', `https://${host}`);
  vi.stubEnv('HTTPS_PROXY', `http://ana:secret@${proxy.host}`);
  await expect(download()).rejects.toThrow(
    new RegExp(`^(?!.*secret).*407.* the proxy ${proxy.host}\\.$`),
  );
  expect(proxy.log[0]).toEqual({ method: 'CONNECT', target: host });
});

test('the system is asked about each host', async () => {
  const { hub, proxy, download } = await start();
  useSystemProxies(async (origin) => (origin === hub.address() ? 'DIRECT' : `PROXY ${proxy.host}`));
  await download();
  expect(proxy.log).toMatchObject([{ target: hub.address('storage') }]);
});

test('a variable comes before the system, and a proxy that cannot be used is named', async () => {
  const url = new URL((await start()).hub.address());
  useSystemProxies(async () => 'SOCKS5 localhost:1080;DIRECT');
  expect((await proxyFor(url))?.href).toBe('socks5://localhost:1080');
  useSystemProxies(async () => 'SOCKS localhost:1080');
  await expect(proxyFor(url)).rejects.toThrow('localhost:1080 is of the kind SOCKS');
  vi.stubEnv('all_proxy', 'socks5h://localhost:1081');
  expect((await proxyFor(url))?.href).toBe('socks5://localhost:1081');
  vi.stubEnv('all_proxy', 'ftp://ana:secret@localhost');
  await expect(proxyFor(url)).rejects.toThrow(/^all_proxy must be (?!.*secret)/);
});
