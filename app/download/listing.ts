import LinkHeader from 'http-link-header';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { FileHash } from '../checkpoint/file-hash';
import { TransientError, type Subject } from './errors';
import { request } from './request';
import { withRetries } from './retry';
import type { HubSettings } from './settings';

export interface HubFile {
  name: string;
  size: number;
  hash: FileHash;
}

/** The Hub lists 1,000 files a page and allows 10,000 in a folder; mirrors may page by 50. */
const MAX_PAGES = 200;
const COMMIT = /^[0-9a-f]{40}$/;

const revisionSchema = z.object({ sha: z.string().regex(COMMIT) });
const pageSchema = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    oid: z.string(),
    size: z.int().nonnegative().default(0),
    lfs: z.object({ oid: z.string() }).nullish(),
  }),
);

function getJson<Shape>(
  settings: HubSettings,
  wanted: { url: string; subject: Subject; signal: AbortSignal },
  schema: z.ZodType<Shape>,
): Promise<{ value: Shape; next: string | undefined }> {
  const attempt = (): Promise<{ value: Shape; next: string | undefined }> =>
    request(settings, wanted, async ({ url, response, body }) => {
      try {
        const [next] = LinkHeader.parse(response.headers.get('link') ?? '').rel('next');
        const value = schema.parse(await json(body));
        return { value, next: next && new URL(next.uri, url).href };
      } catch (error) {
        if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
        // Such as the sign-in page of a hotel's network.
        throw new TransientError(`${url.host} did not answer as the Hub does.`);
      }
    });
  return withRetries(attempt, wanted.signal);
}

/** The commit that a branch or tag points to now. */
export async function pinRevision(
  settings: HubSettings,
  subject: Subject,
  signal: AbortSignal,
): Promise<string> {
  const { repository, revision } = subject;
  if (COMMIT.test(revision)) return revision;
  const url = `${settings.endpoint}/api/models/${repository}/revision/${encodeURIComponent(revision)}`;
  return (await getJson(settings, { url, subject, signal }, revisionSchema)).value.sha;
}

/** A listed name becomes a file on the user's drive, so it must not lead out of its folder. */
function isSafePath(path: string): boolean {
  return !/[\\\p{Cc}]/u.test(path) && path.split('/').every((part) => !/^\.{0,2}$/.test(part));
}

/** The files at the top of a repository, or of one folder in it, by name. */
export async function listFiles(
  settings: HubSettings,
  subject: Subject,
  signal: AbortSignal,
  folder = '',
): Promise<Map<string, HubFile>> {
  const { repository, revision } = subject;
  const files = new Map<string, HubFile>();
  let url = `${settings.endpoint}/api/models/${repository}/tree/${revision}${folder && `/${folder}`}`;
  const prefix = folder && `${folder}/`;
  for (let page = 0; page < MAX_PAGES; page++) {
    const { value, next } = await getJson(settings, { url, subject, signal }, pageSchema);
    for (const { type, path, oid, size, lfs } of value) {
      if (!isSafePath(path)) {
        throw new Error(`${repository} lists an unsafe file name: ${JSON.stringify(path)}.`);
      }
      const name = path.slice(prefix.length);
      if (type !== 'file' || !path.startsWith(prefix) || name.includes('/')) continue;
      const hash: FileHash = { kind: lfs ? 'sha256' : 'git-blob', hex: lfs?.oid ?? oid };
      files.set(name, { name: path, size, hash });
    }
    if (!next) return files;
    url = next;
  }
  throw new Error(`The file listing of ${repository} is over the limit of ${MAX_PAGES} pages.`);
}
