import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { flushDatabase } from '../base/database';
import { errorMessage } from '../protocol/messages';
import { dropQuotesFromLog } from './log';

/**
 * Removes what deleted rows leave behind in free pages, the write-ahead log and the log of errors.
 * Only writing the database anew does: `secure_delete` misses the copies that moved rows leave.
 */
export function scrub(home: string, database: DatabaseSyncInstance): void {
  if (!database.prepare('SELECT 1 FROM scrub_due').get()) return;
  try {
    dropQuotesFromLog(home);
    database.exec('VACUUM');
    if (!flushDatabase(database)) throw new Error('another program is reading the database');
    database.exec('DELETE FROM scrub_due');
  } catch (cause) {
    throw new Error(
      `What was deleted is still on the disk: ${errorMessage(cause)}. Erasing it is tried again at the next start.`,
      { cause },
    );
  }
}
