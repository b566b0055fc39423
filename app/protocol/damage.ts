export interface DriveDamage {
  driveId: string;
  folder: string;
  /** At the last check. Any damage is what was known of it before. */
  missing: boolean;
  damagedChunks: number;
  /** Weight, table and tokenizer files that are absent, cut short or wrong. */
  damagedFiles: string[];
}

export interface DamageReport {
  checkedAt: number;
  checkedBytes: number;
  /** Only drives with a fault: empty means sound. */
  drives: DriveDamage[];
  /** Chunks with no good copy on a present drive. */
  lostChunks: number;
  /** Likewise tables, and config and tokenizer files. */
  lostFiles: string[];
  /** The counts await a check: damage was met in passing, as by a chat, or may have been mended. */
  partial?: boolean;
  /** The drives whose damage was then mended from copies, unasked. */
  mended?: DriveDamage[];
}

export interface RepairReport {
  copiedChunks: number;
  fetchedChunks: number;
  restoredFiles: number;
}

const list = new Intl.ListFormat('en');

function quantity(count: number, noun: string): string[] {
  return count > 0 ? [`${count.toLocaleString('en-US')} ${noun}${count > 1 ? 's' : ''}`] : [];
}

export function isDamaged({ damagedChunks, damagedFiles }: DriveDamage): boolean {
  return damagedChunks > 0 || damagedFiles.length > 0;
}

export function damagedDrives(report: DamageReport | null): DriveDamage[] {
  return report?.drives.filter(isDamaged) ?? [];
}

export function listFolders(drives: { folder: string }[]): string {
  return list.format(drives.map(({ folder }) => folder));
}

/** "3 chunks and 1 file". */
export function countDamage({ damagedChunks, damagedFiles }: DriveDamage): string {
  return list.format([
    ...quantity(damagedChunks, 'chunk'),
    ...quantity(damagedFiles.length, 'file'),
  ]);
}

export function mayNeedSource({ partial, lostChunks, lostFiles }: DamageReport): boolean {
  return partial || lostChunks > 0 || lostFiles.length > 0;
}

/** What a repair will do. `source` names where the model came from. */
export function adviseRepair(report: DamageReport, source: string): string {
  if (!mayNeedSource(report)) return 'Repair restores it from good copies, and fetches nothing.';
  const fetches = `Repair fetches from ${source} whatever has no good copy`;
  const missing = report.drives.filter((drive) => drive.missing);
  if (missing.length > 0) return `Plug in ${listFolders(missing)} first, if you can. ${fetches}.`;
  if (report.partial) return `${fetches}.`;
  const tables = report.lostFiles.filter((name) => name.endsWith('.table'));
  const lost = [
    ...quantity(report.lostChunks, 'chunk'),
    ...quantity(tables.length, 'whole layer'),
    ...report.lostFiles.filter((name) => !tables.includes(name)),
  ];
  return `${fetches}: ${list.format(lost)}.`;
}

/** Empty if nothing was restored. */
export function countRepair({ copiedChunks, fetchedChunks, restoredFiles }: RepairReport): string {
  return list.format([
    ...quantity(copiedChunks, 'chunk').map((chunks) => `${chunks} from copies`),
    ...quantity(fetchedChunks, 'chunk').map((chunks) => `${chunks} from the source`),
    ...quantity(restoredFiles, 'file'),
  ]);
}
