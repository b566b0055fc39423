import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { rename, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostContext } from '../../base/context';
import { migrate } from '../../base/database';
import { excludeFromBackups } from '../../drives/backups';
import type { StateUsage } from '../../protocol/engine';
import { errorMessage } from '../../protocol/messages';
import type { Totals } from '../totals';
import { prefixKeys } from './keys';
import { isJob, ownerName, type Owner } from './owner';
import { sealOf } from './seal';
import { DAILY_LIMIT_BYTES, WriteMeter } from './write-meter';

export interface SavedState {
  key: string;
  tokens: number;
}

export interface StateToSave {
  /** From `stateIdentity`. */
  identity: string;
  tokens: readonly number[];
  owner: Owner;
  expectedBytes: number;
  /** Writes the state to that path and resolves to its size. */
  write: (path: string) => Promise<number>;
}

/** States are a convenience, and never take a disk's last space from the database. */
const KEEP_FREE_BYTES = 2e9;

/** Sequence states on disk, found by the tokens they have seen. */
export class SavedStates {
  private readonly writes: WriteMeter;
  private readonly folder: string;

  constructor(
    private readonly context: Pick<HostContext, 'home' | 'database' | 'log'>,
    private readonly capacityBytes: () => number,
    private readonly totals: Pick<Totals, 'stateBytesWritten'>,
  ) {
    migrate(context.database, 'states', [
      `CREATE TABLE states (
        key TEXT PRIMARY KEY,
        identity TEXT NOT NULL,
        tokens INTEGER NOT NULL,
        owner TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        used INTEGER NOT NULL
      );
      CREATE INDEX states_by_length ON states (identity, tokens)`,
      `CREATE TABLE state_holders (
        key TEXT NOT NULL REFERENCES states ON DELETE CASCADE,
        holder TEXT NOT NULL,
        PRIMARY KEY (key, holder)
      ) WITHOUT ROWID`,
      // Nothing shows that an unsealed file is its key's, so those are computed again.
      `DELETE FROM states;
      ALTER TABLE states ADD seal TEXT`,
    ]);
    this.writes = new WriteMeter(context.database);
    this.folder = join(context.home, 'states.noindex');
    this.sweep();
  }

  /** The longest state that leaves at least one of the tokens to compute. */
  find(identity: string, tokens: readonly number[]): SavedState | undefined {
    const lengths = this.column<number>(
      'SELECT DISTINCT tokens FROM states WHERE identity = ? AND tokens < ? ORDER BY tokens',
      identity,
      tokens.length,
    );
    return prefixKeys(identity, tokens, lengths)
      .map((key, index) => ({ key, tokens: lengths[index]! }))
      .findLast(({ key }) => this.has(key));
  }

  /** Counts the states at these lengths as just used, the shortest last. */
  refresh(identity: string, tokens: readonly number[], lengths: readonly number[]): void {
    const ascending = lengths.toSorted((a, b) => a - b);
    for (const key of prefixKeys(identity, tokens, ascending).reverse()) this.touch(key);
  }

  /** Resolves to false, having dropped the state, if its file is another's or `read` rejects it. */
  async load({ key, tokens }: SavedState, read: (path: string) => Promise<void>): Promise<boolean> {
    try {
      const path = this.pathOf(key);
      const [seal] = this.column<string>('SELECT seal FROM states WHERE key = ?', key);
      if (seal !== (await sealOf(path, tokens)))
        throw new Error(`${path} is not the file that was saved.`);
      await read(path);
    } catch (error) {
      this.context.log(`Dropped a saved state: ${errorMessage(error)}`);
      this.removeWhere('key = ?', key);
      return false;
    }
    this.touch(key);
    return true;
  }

  /** Resolves to the state's key, or to null if there is no room for it. Never rejects. */
  async save(state: StateToSave): Promise<string | null> {
    const key = prefixKeys(state.identity, state.tokens, [state.tokens.length])[0]!;
    const unfinished = `${this.pathOf(key)}.part`;
    try {
      if (!this.has(key)) {
        if (!(await this.hasRoom(state))) return null;
        const bytes = await state.write(unfinished);
        this.writes.add(bytes);
        this.totals.stateBytesWritten += bytes;
        const seal = await sealOf(unfinished, state.tokens.length);
        await rename(unfinished, this.pathOf(key));
        this.context.database
          .prepare('INSERT INTO states VALUES (?, ?, ?, ?, ?, 0, ?)')
          .run(key, state.identity, state.tokens.length, ownerName(state.owner), bytes, seal);
      }
      this.touch(key);
      this.trim();
      return key;
    } catch (error) {
      this.context.log(`Could not save a state: ${errorMessage(error)}`);
      await rm(unfinished, { force: true }).catch(() => undefined);
      return null;
    }
  }

  /** Deletes the owner's states, or just one of them. */
  discard(owner: Owner, key?: string): void {
    if (key === undefined) this.removeWhere('owner = ?', ownerName(owner));
    else this.removeWhere('owner = ? AND key = ?', ownerName(owner), key);
  }

  /** Chats that begin alike share states, so a state can have several holders. */
  hold(key: string, holder: string): void {
    this.context.database
      .prepare('INSERT OR IGNORE INTO state_holders SELECT key, ? FROM states WHERE key = ?')
      .run(holder, key);
  }

  /** Deletes the conversations' states that nobody else holds. */
  release(holder: string): void {
    this.context.database.prepare('DELETE FROM state_holders WHERE holder = ?').run(holder);
    this.removeWhere(`owner = 'conversations' AND key NOT IN (SELECT key FROM state_holders)`);
  }

  /** Deletes the states of all other jobs. */
  keepJobs(jobs: readonly string[]): void {
    this.removeWhere(
      `owner != 'conversations' AND owner NOT IN (SELECT value FROM json_each(?))`,
      JSON.stringify(['parked', ...jobs.map((job) => ownerName({ job }))]),
    );
  }

  /** Deletes the states that no installed model could use. */
  keepOnly(identities: readonly string[]): void {
    this.removeWhere(
      'identity NOT IN (SELECT value FROM json_each(?))',
      JSON.stringify(identities),
    );
  }

  /** Drops the conversations' least recently used states until they are within their cap. */
  trim(): void {
    this.removeWhere(
      `key IN (SELECT key FROM (
        SELECT key, sum(bytes) OVER (ORDER BY used DESC) AS total
        FROM states WHERE owner = 'conversations'
      ) WHERE total > ?)`,
      this.capacityBytes(),
    );
  }

  usage(): StateUsage {
    return {
      storedBytes: this.column<number>('SELECT total(bytes) FROM states')[0]!,
      capacityBytes: this.capacityBytes(),
      writtenTodayBytes: this.writes.today(),
      dailyLimitBytes: DAILY_LIMIT_BYTES,
    };
  }

  private async hasRoom({ owner, expectedBytes }: StateToSave): Promise<boolean> {
    if (owner === 'conversations' && expectedBytes > this.capacityBytes()) return false;
    if (!this.writes.allows(expectedBytes, isJob(owner))) return false;
    if (!existsSync(this.folder)) this.prepareFolder();
    const { bavail, bsize } = await statfs(this.folder);
    return bavail * bsize > expectedBytes + KEEP_FREE_BYTES;
  }

  /** States are large, private and can be computed again, so they stay out of backups. */
  private prepareFolder(): void {
    mkdirSync(this.folder, { recursive: true });
    void excludeFromBackups(this.folder);
  }

  /** Clears what a crash left behind. */
  private sweep(): void {
    this.prepareFolder();
    this.discard('parked');
    for (const name of readdirSync(this.folder)) {
      if (!this.has(name)) rmSync(this.pathOf(name), { force: true, recursive: true });
    }
  }

  private removeWhere(condition: string, ...values: (string | number)[]): void {
    const sql = `DELETE FROM states WHERE ${condition} RETURNING key`;
    for (const key of this.column<string>(sql, ...values))
      rmSync(this.pathOf(key), { force: true });
  }

  private touch(key: string): void {
    this.context.database
      .prepare('UPDATE states SET used = (SELECT max(used) + 1 FROM states) WHERE key = ?')
      .run(key);
  }

  private has(key: string): boolean {
    return this.column('SELECT 1 FROM states WHERE key = ?', key).length > 0;
  }

  private column<Value>(sql: string, ...values: (string | number)[]): Value[] {
    const rows = this.context.database.prepare(sql).all(...values) as Record<string, Value>[];
    return rows.map((row) => Object.values(row)[0]!);
  }

  private pathOf(key: string): string {
    return join(this.folder, key);
  }
}
