import { countDamage, damagedDrives, type DamageReport } from '../../app/protocol/damage';
import type { Volume } from '../../app/protocol/drives';
import type { DriveInfo, ModelInfo } from '../../app/protocol/models';

/** Measurements vary, so only a clear fall counts. */
const SLOW_FRACTION = 0.6;

export interface Health {
  label: string;
  color: 'green' | 'amber' | 'red';
  detail?: string;
}

export interface DriveFindings {
  damage: DamageReport | null;
  volume?: Volume;
  /** From the latest speed test. */
  bytesPerSecond?: number;
}

/** Whether the model would outlive one more drive, as its drives are now. */
export function describeSafety({ copies, drives, damage }: ModelInfo): string {
  if (copies < 2) return 'needs every drive';
  const damaged = damagedDrives(damage).map(({ driveId }) => driveId);
  const unsound = drives.filter(({ id, present }) => !present || damaged.includes(id));
  return copies - unsound.length >= 2 ? 'survives a lost drive' : 'may not survive a lost drive';
}

/** The gravest thing known about a drive. */
export function healthOf(
  drive: DriveInfo,
  { damage, volume, bytesPerSecond }: DriveFindings,
): Health {
  const { failing, celsius, wearPercent } = volume?.smart ?? {};
  const readings = [celsius && `${celsius} °C`, wearPercent && `${wearPercent}% worn`];
  const detail = readings.filter(Boolean).join(' · ');
  if (!drive.present) return { label: drive.givenUp ? 'Given up' : 'Missing', color: 'red' };
  const own = damagedDrives(damage).find(({ driveId }) => driveId === drive.id);
  if (own) {
    return { label: 'Damaged', color: 'red', detail: damage?.partial ? '' : countDamage(own) };
  }
  if (drive.retiring) return { label: 'Retiring', color: 'amber' };
  if (failing) return { label: 'Failing', color: 'red', detail };
  if (bytesPerSecond !== undefined && bytesPerSecond < SLOW_FRACTION * drive.bytesPerSecond) {
    return { label: 'Slow', color: 'amber', detail };
  }
  return { label: 'Connected', color: 'green', detail };
}
