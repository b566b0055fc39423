import { readdirSync, statSync, type Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { reasonOf } from '../documents/document';
import { COLLECTION_LIMITS } from '../protocol/collections';

export interface ListedFile {
  path: string;
  /** Changes whenever the content may have. */
  stamp: string;
  /** It is on another volume than the collection's folder. */
  mounted: boolean;
}

export interface KnownFolder {
  /** Tells the folder from another at the same path. Null takes whatever is there. */
  identity: string | null;
  files: ListedFile[];
}

export interface FolderChanges {
  identity: string;
  changed: ListedFile[];
  deleted: string[];
  /** What could not be looked into, each with its reason. */
  skipped: string[];
}

const KEPT = 'What was read before is kept.';

const identityOf = ({ dev, ino, birthtimeMs }: Stats): string => `${dev} ${ino} ${birthtimeMs}`;

function describeFailure(folder: string, error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT')
    return `The folder ${folder} is missing. If it is on a drive, plug that in.`;
  // This is how macOS refuses a folder that the user has not granted.
  const advice = code === 'EPERM' ? ' Allow it in System Settings, under Privacy & Security.' : '';
  return `The folder ${folder} ${reasonOf(error)}.${advice}`;
}

export function reachProblem(folder: string): Promise<string | null> {
  return stat(folder).then(
    () => null,
    (error: unknown) => describeFailure(folder, error),
  );
}

export function requireFolder(folder: string): Stats {
  let found: Stats;
  try {
    found = statSync(folder);
  } catch (cause) {
    throw new Error(describeFailure(folder, cause), { cause });
  }
  if (!found.isDirectory()) throw new Error(`${folder} is not a folder.`);
  return found;
}

class Walk {
  readonly files: ListedFile[] = [];
  readonly skipped: string[] = [];
  /** Of each folder that was listed: whether it is on another volume. */
  private readonly mounted = new Map<string, boolean>();
  private readonly unreadable = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly device: number,
    private readonly dataFolder: string,
  ) {}

  /** A link to a folder can loop or lead out of the one that was chosen, so none is followed. */
  enter(folder: string, mounted: boolean): void {
    const entries = readdirSync(join(this.root, folder), { withFileTypes: true });
    this.mounted.set(folder, mounted);
    for (const entry of entries.filter(({ name }) => !/^(\.|~\$)/.test(name))) {
      const path = join(folder, entry.name);
      try {
        const found = statSync(join(this.root, path));
        const { size, mtimeMs, ctimeMs } = found;
        if (found.isFile())
          this.files.push({ path, stamp: `${size} ${mtimeMs} ${ctimeMs}`, mounted });
        else if (!found.isDirectory()) this.skipped.push(`${path}: not a file`);
        else if (entry.isSymbolicLink()) this.skipped.push(`${path}: a link to a folder`);
        else if (entry.name === 'node_modules') this.skipped.push(`${path}: a folder of packages`);
        else if (identityOf(found) === this.dataFolder)
          this.skipped.push(`${path}: the data folder`);
        else this.enter(path, found.dev !== this.device);
      } catch (error) {
        this.skipped.push(`${path}: ${reasonOf(error)}`);
        this.unreadable.add(path);
      }
      if (this.files.length > COLLECTION_LIMITS.files) {
        const limit = COLLECTION_LIMITS.files.toLocaleString('en');
        throw new Error(`${this.root} has over ${limit} files, the most for a collection.`);
      }
    }
  }

  /** Why a file was not listed. It is deleted only if its own volume says that it is not there. */
  fateOf({ path, mounted }: ListedFile): 'deleted' | 'unreadable' | 'unplugged' {
    let place = path;
    do {
      if (this.unreadable.has(place)) return 'unreadable';
      place = dirname(place);
    } while (!this.mounted.has(place));
    return mounted && !this.mounted.get(place) ? 'unplugged' : 'deleted';
  }
}

/** Looks at names, sizes and dates only. Throws, rather than take a lost folder for an empty one. */
export function findChanges(folder: string, known: KnownFolder, home: string): FolderChanges {
  const root = requireFolder(folder);
  const identity = identityOf(root);
  const walk = new Walk(folder, root.dev, identityOf(statSync(home)));
  try {
    walk.enter('.', false);
  } catch (cause) {
    throw (cause as NodeJS.ErrnoException).code
      ? new Error(describeFailure(folder, cause), { cause })
      : cause;
  }
  if (identityOf(requireFolder(folder)) !== identity) {
    throw new Error(`The folder ${folder} went away while it was listed. ${KEPT}`);
  }

  const listed = new Set(walk.files.map(({ path }) => path));
  const absent = known.files.filter(({ path }) => !listed.has(path));
  // An unplugged drive can leave an empty folder in its place, and another drive can take its name.
  const replaced = known.identity !== null && known.identity !== identity;
  if (replaced && absent.length > 0 && absent.length === known.files.length) {
    throw new Error(
      `The folder ${folder} is not the one that was read, and has none of its files. ${KEPT} ` +
        'Plug in its drive, or choose the folder again.',
    );
  }
  const deleted: string[] = [];
  for (const file of absent) {
    const fate = known.identity === null ? 'deleted' : walk.fateOf(file);
    if (fate === 'deleted') deleted.push(file.path);
    if (fate === 'unplugged') walk.skipped.push(`${file.path}: its drive is not plugged in`);
  }
  const stamps = new Map(known.files.map(({ path, stamp }) => [path, stamp]));
  const changed = walk.files.filter(({ path, stamp }) => stamps.get(path) !== stamp);
  return { identity, changed, deleted, skipped: walk.skipped };
}
