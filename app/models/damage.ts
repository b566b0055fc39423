import {
  adviseRepair,
  countRepair,
  damagedDrives,
  isDamaged,
  listFolders,
  type DamageReport,
  type RepairReport,
} from '../protocol/damage';
import { describeSource } from '../checkpoint/source';
import { outdatedFolders } from '../store/discovery';
import type { StoreDrive } from '../store/manifest';
import type { OpenLayerSource } from '../store/recovery';
import { Repair } from '../store/repair';
import type { Fault, Store } from '../store/store';
import { findDamage, verifyStore } from '../store/verify';
import type { Work } from '../store/work';

/** A bad cable spoils reads and leaves nothing to mend. After this many checks, the mark stays. */
const MAX_FRUITLESS_MENDS = 3;

/** What `ModelDamage` needs of its model. */
export interface DamagedModel {
  name: string;
  store: Store;
  record: { damage: DamageReport | null };
  update(changes: { damage: DamageReport | null }): void;
}

/** Undefined if the report says as much already. */
function withFault(
  report: DamageReport | null,
  { driveId, folder }: { driveId: string; folder: string },
  { file, chunks = 0 }: Fault,
): DamageReport | undefined {
  const others = damagedDrives(report).filter((drive) => drive.driveId !== driveId);
  const { damagedChunks = 0, damagedFiles = [] } =
    report?.drives.find((drive) => drive.driveId === driveId) ?? {};
  if (file ? damagedFiles.includes(file) : damagedChunks > 0) return undefined;
  const own = {
    driveId,
    folder,
    missing: false,
    damagedChunks: damagedChunks + chunks,
    damagedFiles: file ? [...damagedFiles, file] : damagedFiles,
  };
  const counts = { checkedBytes: 0, lostChunks: 0, lostFiles: [] };
  return { checkedAt: Date.now(), ...counts, drives: [...others, own], partial: true };
}

/** With the drives where they are now, and without those that have left the store. */
export function asOfNow(store: Store, report: DamageReport | null): DamageReport | null {
  if (!report) return null;
  const drives = report.drives.flatMap((damage) => {
    const drive = store.manifest.drives.find(({ id }) => id === damage.driveId);
    return drive ? [{ ...damage, folder: store.locationOf(drive) }] : [];
  });
  const hasOnlyLeft = report.drives.some(isDamaged) && !drives.some(isDamaged);
  return hasOnlyLeft ? null : { ...report, drives };
}

/** Keeps a model's record of damage true, whoever finds the damage or mends it. */
export class ModelDamage {
  /** Damage has been met in passing since the last check. */
  private met = false;
  /** What is recorded may have been mended since, which only a check can tell. */
  private inDoubt = false;
  /** Mending what is recorded has been tried, so meeting it again is no news. */
  private tried = false;
  private fruitlessMends = 0;

  constructor(
    private readonly model: DamagedModel,
    private readonly tell: (title: string, body: string) => void,
  ) {}

  /** With one copy of the weights, only the source can mend them, and nothing is fetched unasked. */
  get isMendDue(): boolean {
    const hasCopies = this.model.store.manifest.copies > 1;
    if (!this.met || damagedDrives(this.model.record.damage).length === 0) return false;
    const mayHelp = hasCopies || this.suspects.length === 0;
    return this.inDoubt || (mayHelp && this.fruitlessMends < MAX_FRUITLESS_MENDS);
  }

  /**
   * Runs at the first look for the drives too, and so takes up a check that a kill has cut short.
   * A drive that is back may have the copies that were lacking.
   */
  afterDrivesChanged(): void {
    const { store, record } = this.model;
    const marked = damagedDrives(record.damage).map(({ driveId }) => driveId);
    const isAtHand = store.presentDrives.some(({ id }) => marked.includes(id));
    this.inDoubt ||= isAtHand && Boolean(record.damage?.partial);
    this.met ||= this.tried || this.inDoubt;
  }

  /** Damaged files may be about to be replaced. A check follows, however that work ends. */
  doubt(): void {
    this.markForCheck();
    this.met = this.inDoubt = damagedDrives(this.model.record.damage).length > 0;
  }

  afterMove(): void {
    const damage = asOfNow(this.model.store, this.model.record.damage);
    this.model.update({ damage: damagedDrives(damage).length > 0 ? damage : null });
    this.doubt();
  }

  /** `inPassing` is false while a verify or a repair runs, which gives an account of its own. */
  note(drive: StoreDrive, fault: Fault, inPassing: boolean): void {
    const { name, store, record } = this.model;
    const folder = store.locationOf(drive);
    const wasKnown = damagedDrives(record.damage).some(({ driveId }) => driveId === drive.id);
    const damage = withFault(record.damage, { driveId: drive.id, folder }, fault);
    if (damage) this.model.update({ damage });
    if (!inPassing || (this.tried && !damage)) return;
    const isNews = !wasKnown || !this.met;
    this.met = true;
    if (!isNews) return;
    const next = this.isMendDue ? 'It will be mended from copies.' : 'Repair the model.';
    this.tell(`${name} is damaged`, `The drive ${folder} has damaged a part of ${name}. ${next}`);
  }

  async verify(work: Work): Promise<DamageReport> {
    const damage = this.withEarlier(await verifyStore(this.model.store, work));
    this.settle(false);
    this.fruitlessMends = 0;
    this.model.update({ damage });
    return damage;
  }

  /** An operation that may be run again after a passing fault, and then goes on where it was. */
  repairer(findSource: (work: Work) => OpenLayerSource): (work: Work) => Promise<RepairReport> {
    const { store } = this.model;
    let repair: Repair | undefined;
    let open: OpenLayerSource | undefined;
    return async (work) => {
      if (store.presentDrives.length === 0) store.requirePresent(store.manifest.drives);
      repair ??= new Repair(store, await findDamage(store, work), work);
      this.markForCheck();
      try {
        await repair.fromCopies();
        await repair.fromSource((open ??= findSource(work)));
      } finally {
        this.recordRest(repair, work);
      }
      store.requirePresent(store.activeDrives);
      return repair.report;
    };
  }

  /** Checks the drives that have shown damage, and mends what has a copy. */
  async mend(work: Work): Promise<void> {
    const { name, store, record } = this.model;
    const damaged = damagedDrives(record.damage);
    const repair = await this.mendFromCopies(work).catch((error: Error) => {
      if (work.signal.aborted) throw error;
      this.settle(true);
      this.tell(`${name} could not be mended`, error.message);
    });
    if (!repair) return;
    if (record.damage) {
      const advice = adviseRepair(record.damage, describeSource(store.manifest.source));
      const drives = listFolders(damagedDrives(record.damage));
      return this.tell(`${name} needs repair`, `${name} is still damaged on ${drives}. ${advice}`);
    }
    this.model.update({ damage: { ...repair.remaining, mended: damaged } });
    const restored = countRepair(repair.report);
    this.fruitlessMends = restored ? 0 : this.fruitlessMends + 1;
    const body = `${name} is sound again${restored && `: restored ${restored}`}.`;
    this.tell(`${name} is mended`, body);
  }

  /** The drives at hand whose weights are known to be damaged. */
  private get suspects(): StoreDrive[] {
    const { store, record } = this.model;
    return store.presentDrives.filter(({ id }) =>
      record.damage?.drives.some(({ driveId, damagedChunks }) => driveId === id && damagedChunks),
    );
  }

  private async mendFromCopies(work: Work): Promise<Repair> {
    const { name, store } = this.model;
    const outdated = await outdatedFolders(store, store.manifest);
    if (outdated.length > 0) {
      throw new Error(
        `${outdated[0]} holds an older copy of ${name}. Adopt that copy, or repair this one.`,
      );
    }
    const repair = new Repair(store, await findDamage(store, work, this.suspects), work);
    this.markForCheck();
    await repair.fromCopies().finally(() => this.recordRest(repair, work));
    return repair;
  }

  /** Stored before the work, since a kill may come between its last write and its account. */
  private markForCheck(): void {
    const { damage } = this.model.record;
    if (damage?.partial || damagedDrives(damage).length === 0) return;
    this.model.update({ damage: { ...damage!, partial: true } });
  }

  private settle(isBeyondMending: boolean): void {
    this.met = this.inDoubt = false;
    this.tried = isBeyondMending;
  }

  private recordRest({ remaining }: Repair, { signal }: Work): void {
    const rest = this.withEarlier(remaining);
    const isSound = !rest.drives.some(isDamaged);
    if (!signal.aborted) this.settle(remaining.drives.some(isDamaged));
    this.model.update({ damage: isSound ? null : rest });
  }

  /** Unplugging a drive does not mend it. It is checked when it is back. */
  private withEarlier(report: DamageReport): DamageReport {
    const earlier = damagedDrives(this.model.record.damage);
    const drives = report.drives.map((drive) => {
      const known = drive.missing && earlier.find(({ driveId }) => driveId === drive.driveId);
      return known ? { ...known, missing: true } : drive;
    });
    const partial = drives.some((drive) => drive.missing && isDamaged(drive));
    return { ...report, drives, ...(partial && { partial }) };
  }
}
