import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { availableParallelism, totalmem } from 'node:os';
import prettyBytes from 'pretty-bytes';
import { migrate, transaction } from '../base/database';
import type { Machine, Settings } from '../protocol/system';

const GB = 1e9;

const MIGRATIONS = ['CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)'];

/** Leaves the rest of the Mac 18%, and at least 6 GB: 112 GB on one with 128 GiB. */
export function defaultMemoryBudget(machineBytes: number): number {
  const spare = machineBytes - Math.max(6 * GB, 0.18 * machineBytes);
  return Math.floor(Math.max(spare, machineBytes / 2) / GB) * GB;
}

export function describeMachine(home: string): Machine {
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const cores = availableParallelism();
  const defaults: Settings = {
    memoryBytes: defaultMemoryBudget(memoryBytes),
    threads: cores,
    device: 'gpu',
    trunk: 'exact',
    savedStateBytes: 20 * GB,
    idleUnloadMinutes: 30,
    drafter: null,
    theme: 'system',
  };
  return { memoryBytes, cores, home, defaults };
}

/** Stores only what differs from the defaults, which then follow the data to another Mac. */
export class SettingsStore {
  current: Settings;

  constructor(
    private readonly database: DatabaseSyncInstance,
    private readonly machine: Machine,
  ) {
    migrate(database, 'settings', MIGRATIONS);
    this.current = this.read();
  }

  change(changes: Partial<Settings>): void {
    const { database, machine } = this;
    if (changes.memoryBytes !== undefined && changes.memoryBytes > machine.memoryBytes) {
      const [wanted, present] = [changes.memoryBytes, machine.memoryBytes].map((n) =>
        prettyBytes(n),
      );
      throw new Error(`A memory budget of ${wanted} is more than this computer's ${present}.`);
    }
    transaction(database, () => {
      for (const [name, value] of Object.entries(changes)) {
        if (value === machine.defaults[name as keyof Settings]) {
          database.prepare('DELETE FROM settings WHERE name = ?').run(name);
        } else {
          database.prepare('REPLACE INTO settings VALUES (?, ?)').run(name, JSON.stringify(value));
        }
      }
    });
    this.current = this.read();
  }

  private read(): Settings {
    const { defaults, memoryBytes } = this.machine;
    const rows = this.database.prepare('SELECT name, value FROM settings').all() as {
      name: string;
      value: string;
    }[];
    const stored = rows.map(({ name, value }): [string, unknown] => [name, JSON.parse(value)]);
    const settings = { ...defaults, ...Object.fromEntries(stored) };
    // A budget chosen on a larger Mac would make this one swap.
    if (settings.memoryBytes > memoryBytes) settings.memoryBytes = defaults.memoryBytes;
    return settings;
  }
}
