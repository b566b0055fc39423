import fc from 'fast-check';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { range } from '../base/numbers';
import { inParallel } from '../base/parallel';
import { scratchFolder } from '../testing/folders';
import { requestedWait } from './errors';
import { openHubSource, parseRepository } from './hub-source';
import { COMMIT, REPOSITORY, type Logged } from './testing/hub';
import { serveHub } from './testing/serve';

const SHARD = 'model.safetensors';
const shard = randomBytes(300_000);
const config = Buffer.from('{"model_type": "llama"}');
const { signal } = new AbortController();
const isShard = ({ kind, file }: Logged) => kind === 'content' && file === SHARD;

const serve = (more: Record<string, Buffer> = {}) =>
  serveHub(new Map(Object.entries({ 'config.json': config, [SHARD]: shard, ...more })));
const open = (wanted = {}, token?: string) =>
  openHubSource({ repository: REPOSITORY, ...wanted }, signal, () => token);

async function prepare(token?: string) {
  const hub = await serve();
  const source = await open({}, token);
  const path = join(scratchFolder(), SHARD);
  const download = (transfer = {}) =>
    source.download!(SHARD, path, { signal, onBytes: async () => {}, ...transfer });
  const starts = () => hub.log.filter(isShard).map(({ start }) => start);
  return { hub, source, path, download, starts, intact: () => readFileSync(path).equals(shard) };
}

describe('opening a model', () => {
  it('pins the branch, and follows the listing page by page', async () => {
    const hub = await serve({ 'a b é.txt': config, 'onnx/model.onnx': shard, empty: Buffer.of() });
    hub.pageSize = 2;
    const source = await open();
    expect(source.origin).toEqual({ kind: 'hub', repository: REPOSITORY, revision: COMMIT });
    expect([...source.files.keys()]).toEqual(['config.json', SHARD, 'a b é.txt', 'empty']);
    expect(await source.read('a b é.txt', signal)).toEqual(config);
    expect(await source.read('empty', signal)).toHaveLength(0);
  });

  it('does not ask where the branch is once a commit is pinned', async () => {
    const hub = await serve();
    await open({ revision: COMMIT });
    expect(hub.log.map(({ kind }) => kind)).toEqual(['listing']);
  });

  it.each([
    [' moonshotai/Kimi-K3\n', undefined],
    ['https://huggingface.co/moonshotai/Kimi-K3/', undefined],
    ['hf.co/moonshotai/Kimi-K3?library=transformers', undefined],
    ['https://huggingface.co/moonshotai/Kimi-K3/tree/refs%2Fpr%2F1', 'refs/pr/1'],
  ])('reads the id in %j', (text, revision) => {
    expect(parseRepository(text)).toEqual({ repository: 'moonshotai/Kimi-K3', revision });
  });

  it.each(['Kimi-K3', '../model', 'a/..', 'a/b/c', 'a b/c', ''])('refuses the id %j', (text) => {
    expect(() => parseRepository(text)).toThrow('is not a Hub id');
  });

  it.each(['../config.json', '/config.json', '..', 'a\\b', 'a\nb', 'a/../../b'])(
    'refuses a listing that names %j',
    async (name) => {
      await serve({ [name]: config });
      await expect(open()).rejects.toThrow(`unsafe file name: ${JSON.stringify(name)}`);
    },
  );

  it('refuses a listing that never ends', async () => {
    (await serve()).pageSize = 0;
    await expect(open()).rejects.toThrow('over the limit of 200 pages');
  });

  it('names a missing model, revision or file, at the first answer', async () => {
    const hub = await serve();
    await expect(open({ repository: 'nobody/none' })).rejects.toThrow('no model nobody/none');
    await expect(open({ revision: 'v9' })).rejects.toThrow('no revision "v9"');
    expect(hub.log).toHaveLength(2);
    await expect((await open()).read('LICENSE', signal)).rejects.toThrow('no file LICENSE');
  });

  it('says what is wrong with the endpoint or the token, without quoting the token', async () => {
    const hub = await serve();
    await expect(open({}, 'hf_sec\nret')).rejects.toThrow(/^(?!.*hf_sec).*stray character/s);
    hub.inject(() => true, { status: 401 });
    await expect(open({}, 'hf_old')).rejects.toThrow('did not accept your access token');
    vi.stubEnv('HF_ENDPOINT', `${hub.address()}/`);
    await open();
    vi.stubEnv('HF_ENDPOINT', 'mirror');
    await expect(open()).rejects.toThrow(/HF_ENDPOINT must be .* not mirror/);
  });

  it("tries again after a network's sign-in page and a server error", async () => {
    const hub = await serve();
    hub.inject(() => true, { status: 200, body: '<html>Sign in</html>' });
    hub.inject(({ kind }) => kind === 'listing', { status: 503 });
    expect((await open()).files.size).toBe(2);
  });
});

describe('the token', () => {
  it('opens a gated model, and goes to the Hub alone', async () => {
    const { hub, download, intact } = await prepare(' hf_secret\n');
    hub.requiredToken = 'hf_secret';
    await download();
    expect(intact()).toBe(true);
    expect(new Set(hub.log.map(({ host, authorization }) => `${host}: ${authorization}`))).toEqual(
      new Set(['hub: Bearer hf_secret', 'storage: undefined']),
    );
  });

  it('is not sent with a listing page on another host', async () => {
    const hub = await serve();
    const link = `<${hub.address('storage')}/api/models/${REPOSITORY}/tree/${COMMIT}>; rel="next"`;
    hub.inject(({ kind }) => kind === 'listing', { status: 200, headers: { link }, body: '[]' });
    await open({}, 'hf_secret');
    expect(hub.log.at(-1)).toEqual({ host: 'storage', kind: 'listing', authorization: undefined });
  });

  it('is asked for when the model is gated', async () => {
    const { hub, download } = await prepare();
    hub.requiredToken = 'hf_secret';
    await expect(download()).rejects.toThrow(/tributary\/tiny is gated.*HF_TOKEN/);
  });
});

describe('a download', () => {
  it('goes on from a partial file, and fetches nothing of a whole one', async () => {
    const { path, download, starts, intact } = await prepare();
    writeFileSync(path, shard.subarray(0, 1234));
    await download();
    await download();
    expect([starts(), intact()]).toEqual([[1234], true]);
  });

  it('starts again when the partial file was wrong', async () => {
    const { path, download, starts, intact } = await prepare();
    writeFileSync(path, Buffer.alloc(1234));
    await download();
    expect([starts(), intact()]).toEqual([[1234, 0], true]);
  });

  it('starts again when more is there than the file has', async () => {
    const { path, download, intact } = await prepare();
    writeFileSync(path, Buffer.concat([shard, config]));
    await download();
    expect(intact()).toBe(true);
  });

  it('outlasts any number of drops while it gains ground', async () => {
    const { hub, download, starts, intact } = await prepare();
    hub.inject(isShard, { dropAfter: 10_000 }, 12);
    await download();
    expect([starts().length, intact()]).toEqual([13, true]);
  });

  it('drops a silent connection, but not one that a speed cap holds back', async () => {
    const { hub, download, starts, intact } = await prepare();
    vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '0.5');
    hub.inject(isShard, { stallAfter: 1000 });
    let counted = 0;
    await download({
      async onBytes(count: number) {
        if (counted === 1000) await new Promise((resolve) => setTimeout(resolve, 700));
        counted += count;
      },
    });
    expect([starts(), counted, intact()]).toEqual([[0, 1000], shard.length, true]);
  });

  it('stops when it is told to, and keeps what it has', async () => {
    const { hub, path, download } = await prepare();
    const pause = new AbortController();
    hub.inject(isShard, { stallAfter: 1000 });
    const paused = download({ signal: pause.signal, onBytes: async () => pause.abort() });
    await expect(paused).rejects.toMatchObject({ name: 'AbortError' });
    expect(statSync(path).size).toBe(1000);
  });

  it('gives up on a file that is always damaged, and keeps none of it', async () => {
    const { hub, source, path, download } = await prepare();
    hub.fault = ({ kind }) => (kind === 'content' ? 'corrupt' : undefined);
    await expect(download()).rejects.toThrow(`${SHARD} arrived damaged 3 times`);
    expect(statSync(path).size).toBe(0);
    await expect(source.read('config.json', signal)).rejects.toThrow('config.json arrived damaged');
  });

  it('leaves a long wait to its caller', async () => {
    const { hub, download } = await prepare();
    hub.inject(() => true, { status: 429, headers: { ratelimit: '"resolvers";r=0;t=240' } });
    await expect(download()).rejects.toMatchObject({ transient: true, waitSeconds: 240 });
  });

  it('never makes the folder of a drive that has gone', async () => {
    const { source } = await prepare();
    const folder = join(scratchFolder(), 'gone');
    await expect(
      source.download!(SHARD, join(folder, SHARD), { signal, onBytes: async () => {} }),
    ).rejects.toThrow(`${folder} does not exist`);
    expect(existsSync(folder)).toBe(false);
  });
});

describe('a range', () => {
  it('reuses a signed link until it expires', async () => {
    const { hub, source } = await prepare();
    const links = () => hub.log.filter(({ kind }) => kind === 'resolve').length;
    for (const offset of [0, 8]) await source.readRange(SHARD, offset, Buffer.alloc(8), signal);
    expect(links()).toBe(1);
    hub.expireLinks();
    await source.readRange(SHARD, 16, Buffer.alloc(8), signal);
    expect(links()).toBe(2);
  });

  it('shares one link and a few connections with the ranges read beside it', async () => {
    const { hub, source } = await prepare();
    await inParallel(range(40), (at) => source.readRange(SHARD, at, Buffer.alloc(200_000), signal));
    expect(hub.log.filter(({ kind }) => kind === 'resolve')).toHaveLength(1);
    expect(hub.log.filter(isShard)).toHaveLength(40);
    expect(hub.storageConnections).toBeLessThan(10);
  });

  it('is the right bytes whatever the server makes of it', async () => {
    const { hub, source } = await prepare();
    const offset = fc.nat(shard.length - 2);
    const fault = fc.constantFrom('ignore-range', 'wrong-range', { dropAfter: 1 } as const);
    const property = fc.asyncProperty(offset, offset, fault, async (a, b, fault) => {
      const wanted = shard.subarray(Math.min(a, b), Math.max(a, b) + 2);
      const target = Buffer.alloc(wanted.length);
      hub.inject(isShard, fault);
      await source.readRange(SHARD, Math.min(a, b), target, signal);
      return target.equals(wanted);
    });
    await fc.assert(property, { seed: 3, numRuns: 20 });
  });

  it('is refused past the end of the file', async () => {
    const { source } = await prepare();
    const read = source.readRange(SHARD, shard.length - 1, Buffer.alloc(2), signal);
    await expect(read).rejects.toThrow(`${SHARD} ends at byte 300000`);
  });
});

it.each([
  [{ 'retry-after': '7' }, 7],
  [{ 'retry-after': '7', ratelimit: '"api";r=0;t=55' }, 55],
  [{ 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }, 600],
  [{ 'retry-after': 'soon' }, 0],
  [{}, 0],
])('reads the wait in %j', (headers, seconds) => {
  expect(requestedWait(new Headers(headers))).toBe(seconds);
});
