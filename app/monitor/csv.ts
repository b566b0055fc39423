import { stringify } from 'csv-stringify/sync';
import type { DrivePoint, MonitorView, Point } from '../protocol/monitor';

type Row = Record<string, string | number | null>;

function driveCells(drive: DrivePoint): Row {
  return {
    [`${drive.folder} state`]: drive.absent ? 'absent' : 'present',
    [`${drive.folder} bytes read`]: drive.bytesRead,
    [`${drive.folder} bytes/s`]: drive.bytesPerSecond,
    [`${drive.folder} ceiling bytes/s`]: drive.ceiling,
    [`${drive.folder} latency s`]: drive.latencySeconds,
  };
}

function toRow({ memory, spent, ...point }: Point): Row {
  const row: Row = {
    time: new Date(point.time).toISOString(),
    seconds: point.seconds,
    'generated tokens': point.generatedTokens,
    'prompt tokens': point.promptTokens,
    'decode tokens/s': point.decodeRate,
    'prompt tokens/s': point.promptRate,
    'cache hit rate': point.hitRate,
    'trunk memory bytes': memory.trunk,
    'expert cache memory bytes': memory.expertCache,
    'sequence memory bytes': memory.sequences,
    'work memory bytes': memory.work,
    'trunk compute s': spent.dense,
    'expert compute s': spent.experts,
    'attention s': spent.attention,
    'expert wait s': spent.expertWait,
    'trunk wait s': spent.trunkWait,
    'other s': spent.other,
  };
  for (const drive of point.drives) Object.assign(row, driveCells(drive));
  // Last, so that scripts which count columns find the others where they were.
  return { ...row, 'tokens per step': point.tokensPerStep };
}

/** A row to a point. A cell is empty where there is no figure, as for an absent drive's rate. */
export function toCsv({ points, total }: MonitorView): string {
  const columns = Object.keys(toRow(total));
  const rows = points.map(toRow).map((row) => columns.map((column) => row[column]));
  return stringify([columns, ...rows], {
    bom: true,
    escape_formulas: true,
    cast: { number: (value) => String(Number(value.toFixed(6))) },
  });
}
