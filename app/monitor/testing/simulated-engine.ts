import { noTotals } from '../../engine/totals';
import type { Counters } from '../../addon';
import type { EngineSnapshot } from '../../engine/snapshot';
import { Recorder } from '../recorder';
import { NO_DRIVE_WORK } from '../sample';

const START = Date.UTC(2026, 0, 1);
const SPLIT = { base: 0, residentTrunk: 0, readBuffers: 0, expertCache: 0, sequences: 0, work: 0 };

function freshCounters(drives: number): Counters {
  return {
    drives: Array.from({ length: drives }, () => ({
      ...NO_DRIVE_WORK,
      absent: false,
      damagedChunks: 0,
    })),
    suspended: false,
    expertHits: 0,
    expertReads: 0,
    guesses: 0,
    guessesUsed: 0,
    usefulBytes: 0,
    seconds: { dense: 0, experts: 0, attention: 0, expertWait: 0, trunkWait: 0, other: 0 },
    memory: { trunk: 4e9, expertCache: 1e9, sequences: 5e8, work: 1e8 },
  };
}

/** Counters that a test moves by hand, so that a night takes no time. */
export class SimulatedEngine {
  time = START;
  running = 1;
  streamedTrunk = 0;
  totals = noTotals();
  counters: Counters;
  readonly drives;
  readonly recorder: Recorder;
  private load = 1;

  constructor(folders = ['/Volumes/A', '/Volumes/B']) {
    this.drives = folders.map((folder) => ({ folder, present: true, bytesPerSecond: 2e9 }));
    this.counters = freshCounters(folders.length);
    this.recorder = new Recorder(this.snapshot(), this.time);
  }

  reload() {
    this.load++;
    this.counters = freshCounters(this.drives.length);
  }

  /** Does `work` and takes a sample, `count` times. */
  run(count: number, work: (counters: Counters) => void = () => {}, intervalMs = 1000) {
    for (let tick = 0; tick < count; tick++) {
      work(this.counters);
      this.time += intervalMs;
      this.recorder.record(this.snapshot(), this.drives, this.time);
    }
  }

  private snapshot(): EngineSnapshot {
    const memory = { ...SPLIT, budget: 8e9, streamedTrunk: this.streamedTrunk };
    const loaded = { model: 'k3', load: this.load, drives: [], counters: this.counters, memory };
    return structuredClone({ totals: this.totals, running: this.running, waiting: 0, loaded });
  }
}
