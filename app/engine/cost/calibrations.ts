import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { migrate } from '../../base/database';
import { machineFigures, type Device } from '../../protocol/gpu';
import type { Figure, Observation } from './observe';

type Estimates = Partial<Record<Figure, { value: number; weight: number }>>;

/**
 * Timings are weighted by their seconds. These are the weights of a first guess, of a figure from
 * the GPU's test, and of all earlier timings together at most.
 */
const ASSUMED_WEIGHT = 0.2;
const MEASURED_WEIGHT = 1;
const MAX_WEIGHT = 4;
/** A smaller model's steps are mostly overhead, and say little about the machine. */
const TELLING_TRUNK_BYTES = 100e6;
const SAVE_EVERY_MS = 30_000;

interface Setup {
  revision: string;
  threads: number;
  device: Device;
}

/** What real steps have shown of one setup on this machine. */
export class Calibration {
  private savedAt = 0;

  constructor(
    private readonly estimates: Estimates,
    private readonly write: (estimates: Estimates) => void,
  ) {}

  get measured(): boolean {
    return Object.keys(this.estimates).length > 0;
  }

  valueOf(figure: Figure): number | undefined {
    return this.estimates[figure]?.value;
  }

  /** The assumed figures, with those that have been measured in their place. */
  correct<Name extends Figure>(assumed: Record<Name, number>): Record<Name, number> {
    const entries = Object.entries(assumed) as [Figure, number][];
    const corrected = entries.map(([figure, value]) => [figure, this.valueOf(figure) ?? value]);
    return Object.fromEntries(corrected) as Record<Name, number>;
  }

  /** `measured` says that the GPU's test gave the machine's assumed figures. */
  learn(
    observations: Observation[],
    assumed: Partial<Record<Figure, number>>,
    measured = false,
  ): void {
    for (const { figure, value, weight } of observations) {
      const past = this.estimates[figure] ?? {
        value: assumed[figure] ?? value,
        weight: measured && figure in machineFigures.shape ? MEASURED_WEIGHT : ASSUMED_WEIGHT,
      };
      this.estimates[figure] = {
        value: past.value * (value / past.value) ** (weight / (weight + past.weight)),
        weight: Math.min(past.weight + weight, MAX_WEIGHT),
      };
    }
    if (Date.now() - this.savedAt >= SAVE_EVERY_MS) this.save();
  }

  save(): void {
    this.savedAt = Date.now();
    if (this.measured) this.write(this.estimates);
  }
}

export class Calibrations {
  private readonly known = new Map<string, Calibration>();

  constructor(private readonly database: DatabaseSyncInstance) {
    migrate(database, 'calibrations', [
      `CREATE TABLE calibrations (
        revision TEXT NOT NULL,
        threads INTEGER NOT NULL,
        trunk_bytes REAL NOT NULL,
        estimates TEXT NOT NULL,
        PRIMARY KEY (revision, threads)
      )`,
      `CREATE TABLE device_calibrations (
        revision TEXT NOT NULL,
        threads INTEGER NOT NULL,
        device TEXT NOT NULL,
        trunk_bytes REAL NOT NULL,
        estimates TEXT NOT NULL,
        PRIMARY KEY (revision, threads, device)
      );
      INSERT INTO device_calibrations
        SELECT revision, threads, 'cpu', trunk_bytes, estimates FROM calibrations;
      DROP TABLE calibrations;
      ALTER TABLE device_calibrations RENAME TO calibrations`,
      // These were timed when the CPU did much of a GPU's work, and are several times too slow.
      "DELETE FROM calibrations WHERE device = 'gpu'",
    ]);
  }

  of(setup: Setup, trunkBytes: number): Calibration {
    const key = `${setup.revision}/${setup.threads}/${setup.device}`;
    const calibration = this.known.get(key) ?? this.read(setup, trunkBytes);
    this.known.set(key, calibration);
    return calibration;
  }

  /** The largest model that has run here stands in for those that have not. */
  ofMachine(threads: number, device: Device): Calibration | undefined {
    const row = this.database
      .prepare(
        `SELECT revision, trunk_bytes AS trunkBytes FROM calibrations
         WHERE threads = ? AND device = ? AND trunk_bytes >= ? ORDER BY trunk_bytes DESC`,
      )
      .get(threads, device, TELLING_TRUNK_BYTES) as
      { revision: string; trunkBytes: number } | undefined;
    return row && this.of({ revision: row.revision, threads, device }, row.trunkBytes);
  }

  saveAll(): void {
    for (const calibration of this.known.values()) calibration.save();
  }

  private read({ revision, threads, device }: Setup, trunkBytes: number): Calibration {
    const row = this.database
      .prepare(
        'SELECT estimates FROM calibrations WHERE revision = ? AND threads = ? AND device = ?',
      )
      .get(revision, threads, device) as { estimates: string } | undefined;
    return new Calibration(JSON.parse(row?.estimates ?? '{}') as Estimates, (estimates) =>
      this.database
        .prepare('REPLACE INTO calibrations VALUES (?, ?, ?, ?, ?)')
        .run(revision, threads, device, trunkBytes, JSON.stringify(estimates)),
    );
  }
}
