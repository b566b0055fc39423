import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { statSync } from 'node:fs';
import { cpus, release } from 'node:os';
import { migrate } from '../base/database';
import type { GpuStatus } from '../protocol/gpu';
import type { GpuFiles } from './files';

/** A GPU's last verdict, which holds until the computer, its system or our module changes. */
export class Verdicts {
  private readonly setup: string;

  constructor(
    private readonly database: DatabaseSyncInstance,
    { module, backend }: GpuFiles,
  ) {
    migrate(database, 'gpu', [
      'CREATE TABLE gpu_verdicts (setup TEXT PRIMARY KEY, status TEXT NOT NULL)',
    ]);
    const built = statSync(module, { throwIfNoEntry: false })?.mtimeMs;
    this.setup = JSON.stringify([cpus()[0]?.model, release(), backend, built]);
  }

  read(): GpuStatus | null {
    const row = this.database
      .prepare('SELECT status FROM gpu_verdicts WHERE setup = ?')
      .get(this.setup) as { status: string } | undefined;
    return row ? (JSON.parse(row.status) as GpuStatus) : null;
  }

  /** An absent GPU is looked for again at each start, since a driver may have been installed. */
  write(status: GpuStatus): void {
    this.database.exec('DELETE FROM gpu_verdicts');
    if (status.state === 'absent') return;
    this.database
      .prepare('INSERT INTO gpu_verdicts VALUES (?, ?)')
      .run(this.setup, JSON.stringify(status));
  }
}
