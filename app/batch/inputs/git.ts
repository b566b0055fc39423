import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const LIMITS = { timeout: 60_000, maxBuffer: 200_000_000 };
/** A file that none of these commits touched counts as the oldest. */
const RECENT_COMMITS = 1000;

/** Reads only, and does not start the file monitor that a repository's settings may name. */
async function git(folder: string, ...parameters: string[]): Promise<string> {
  const all = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-C', folder, ...parameters];
  return (await promisify(execFile)('git', all, LIMITS)).stdout;
}

/** Asked first, since on a Mac without Git the command opens an offer to install it. */
function inRepository(folder: string): boolean {
  if (existsSync(join(folder, '.git'))) return true;
  return dirname(folder) !== folder && inRepository(dirname(folder));
}

async function commitOf(folder: string, ref: string): Promise<string> {
  const options = ['--verify', '--quiet', '--end-of-options'];
  return (await git(folder, 'rev-parse', ...options, `${ref}^{commit}`)).trim();
}

/** Null if Git cannot say, as outside a repository or before its first commit. */
export async function currentCommit(folder: string): Promise<string | null> {
  return inRepository(folder) ? commitOf(folder, 'HEAD').catch(() => null) : null;
}

/** Tells whether a file of the folder is not as in `ref`, whether or not that is committed. */
export async function changedSince(
  folder: string,
  ref: string,
): Promise<(name: string) => boolean> {
  const refusal = `Cannot tell what changed since ${ref}`;
  if (!inRepository(folder)) throw new Error(`${refusal}: ${folder} is not in a Git repository.`);
  const commit = await commitOf(folder, ref).catch((cause: Error & { stderr?: string }) => {
    const missing = 'code' in cause && cause.code === 'ENOENT';
    const reason = missing ? 'Git is not installed.' : cause.stderr?.trim();
    throw new Error(`${refusal}: ${reason || 'there is no such commit, branch or tag.'}`, {
      cause,
    });
  });
  const lists = await Promise.all([
    git(folder, 'diff', '--name-only', '--no-renames', '--relative', '-z', commit, '--'),
    git(folder, 'ls-files', '--others', '--exclude-standard', '-z'),
  ]);
  const changed = new Set(lists.join('').normalize().split(/\/?\0/));
  // Git names a submodule or nested repository, and not the files in it.
  const isChanged = (name: string): boolean =>
    name !== '.' && (changed.has(name.normalize()) || isChanged(dirname(name)));
  return isChanged;
}

/** When each file last changed. A checkout dates every file today, so commits are asked first. */
export async function changeTimes(folder: string, names: string[]): Promise<Map<string, number>> {
  const commit = await currentCommit(folder);
  const isUncommitted = commit && (await changedSince(folder, commit));
  const committed = commit ? await commitTimes(folder) : new Map<string, number>();
  const times = new Map<string, number>();
  for (const name of names) {
    const time =
      isUncommitted && !isUncommitted(name)
        ? committed.get(name.normalize())
        : (await stat(join(folder, name)).catch(() => undefined))?.mtimeMs;
    times.set(name, Math.floor(time ?? 0));
  }
  return times;
}

async function commitTimes(folder: string): Promise<Map<string, number>> {
  // No relative path begins with a slash, so that marks a time.
  const options = ['--format=/%ct', '--name-only', '--no-renames', '--no-show-signature', '-z'];
  const log = await git(folder, 'log', `-${RECENT_COMMITS}`, ...options, '--relative', '--', '.');
  const times = new Map<string, number>();
  let time = 0;
  for (const entry of log.normalize().split(/\0\n?/)) {
    if (entry.startsWith('/')) time = Number(entry.slice(1)) * 1000;
    else if (!times.has(entry)) times.set(entry, time);
  }
  return times;
}
