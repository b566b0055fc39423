import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { damagedDrives } from '../../../protocol/damage';
import type { ModelInfo } from '../../../protocol/models';
import { metadataFiles, type Manifest } from '../../../store/manifest';
import { scratchFolder } from '../../../testing/folders';
import { name, patiently, start } from '../service';
import { isKilled, power } from './power';
import { isBystander, isSpoiled, Volumes, type Volume } from './volumes';

/** The user's disks, the app, and what the user has asked of it. Each check is made from these. */
export class World {
  readonly volumes = new Volumes(scratchFolder());
  host = start(scratchFolder(), { resumesWork: false });
  /** Those that the model may be on. */
  chosen = new Set<Volume>();
  readonly everChosen = new Set<Volume>();
  /** Whole and sound copies of all the drives, each with its files as they were made. */
  readonly backups: { volumes: Volume[]; store: string; files: string }[] = [];
  /** The drives that a verify has found damaged, and that have been so since. */
  reported = new Set<string>();
  private readonly touchable = new Set<Volume | undefined>();

  /** The hash of the weights. */
  expected = '';

  constructor(readonly source: string) {}

  get model(): ModelInfo | undefined {
    return this.host.models.list().find((model) => model.name === name);
  }

  /** Of the model's drives that are present. */
  get inUse(): Volume[] {
    const present = this.model?.drives.filter((drive) => drive.present) ?? [];
    return present.map(({ folder }) => this.volumes.at(folder)!);
  }

  choose(volumes: Volume[]) {
    for (const set of [this.chosen, this.everChosen, this.touchable]) {
      for (const volume of volumes) set.add(volume);
    }
    return volumes.map(({ folder }) => ({ folder, bytesPerSecond: 1e9 }));
  }

  async restart(home = this.host.home) {
    await this.host.stop();
    this.host.context.database.close();
    power.writesLeft = Infinity;
    this.host = start(home, { resumesWork: false });
    // This queues behind the removals that a start finishes.
    await this.host.call('remove', { name: 'none' }).catch(() => {});
  }

  /** Resolves to the refusal, if there is one. It must be in words, and no fault of the code. */
  async attempt(verb: string, input?: object): Promise<string | undefined> {
    try {
      await this.host.call(verb, input);
      return await this.settle();
    } catch (error) {
      if (!isKilled() && (error instanceof TypeError || 'syscall' in (error as Error))) throw error;
      return (error as Error).message;
    }
  }

  /** Lets the work end, and pauses it if it waits, so that nothing happens between steps. */
  async settle() {
    while (this.model?.task?.state === 'running') await sleep(10);
    const task = this.model?.task;
    if (task?.state === 'waiting' && !isKilled()) await this.host.call('pause');
    if (!isKilled()) expect(task?.message ?? '').not.toMatch(/ENOENT|undefined|null/);
    return task ? (task.message ?? 'It is paused.') : undefined;
  }

  /** Runs a use of the app, killed after so many writes, and checks what it has done. */
  async use(action: () => Promise<unknown>, writes = Infinity) {
    const before = this.volumes.all.map((volume) => volume.state());
    const storeName = () => basename(this.model?.drives[0].storeFolder ?? 'none');
    const stores = [storeName()];
    this.touchable.clear();
    for (const volume of this.inUse) this.touchable.add(volume);

    power.writesLeft = writes;
    await action();
    if (isKilled()) await this.restart();
    power.writesLeft = Infinity;
    await this.host.call('list');
    await this.checkHealth();

    stores.push(storeName());
    for (const volume of this.inUse) this.touchable.add(volume);
    for (const [index, files] of before.entries()) {
      const volume = this.volumes.all[index];
      const after = volume.state();
      const isOurs = (file: string) =>
        this.touchable.has(volume) && !isBystander(file) && stores.includes(file.split('/')[0]);
      const lost = [...files.keys()].filter((f) => after.get(f) !== files.get(f) && !isOurs(f));
      expect(lost, `changed or deleted on ${volume.folder}`).toEqual([]);
    }
  }

  /** The ids of the present drives on which a file that the model needs is spoiled or absent. */
  damagedDrives() {
    const row = this.host.context.database
      .prepare('SELECT manifest FROM models WHERE name = ?')
      .get(name);
    const manifest: Manifest = JSON.parse(row.manifest);
    const present = this.model!.drives.filter((drive) => drive.present);
    const damaged = present.filter(({ id, retiring, storeFolder }) => {
      const weights = manifest.layers.filter((l) => l && id in l.bytes).map((l) => l!.weights);
      const others = retiring ? [] : ['manifest', ...metadataFiles(manifest).keys()];
      return [...weights, ...others].some((file) => isSpoiled(join(storeFolder, file)));
    });
    return damaged.map(({ id }) => id);
  }

  private marks() {
    return damagedDrives(this.model!.damage).map(({ driveId }) => driveId);
  }

  /** The folders of the sound drives that are shown as damaged. */
  private falseMarks() {
    const damaged = this.damagedDrives();
    return this.model!.drives.filter(
      ({ id, present }) => present && !damaged.includes(id) && this.marks().includes(id),
    ).map(({ folder }) => folder);
  }

  async checkHealth() {
    await this.settle();
    const { model } = this;
    if (!model) return this.reported.clear();
    for (const { id, present, folder, storeFolder } of model.drives) {
      if (!present) continue;
      expect(existsSync(join(storeFolder, `drive-${id}`))).toBe(true);
      expect(this.chosen.has(this.volumes.at(folder)!), `${folder} was chosen`).toBe(true);
    }
    if (model.drives.every(({ present }) => present)) expect(model.available).toBe(true);
    if (model.status === 'installing') return this.reported.clear();

    // The app checks a mark that is in doubt unasked, within a second.
    await expect.poll(() => this.falseMarks(), { ...patiently, interval: 20 }).toEqual([]);
    await this.settle();
    const damaged = this.damagedDrives();
    this.reported = new Set(damaged.filter((id) => this.reported.has(id)));
    expect(this.marks(), 'shown as damaged').toEqual(expect.arrayContaining([...this.reported]));
    if (model.available && damaged.length === 0) {
      expect(await this.host.contents()).toBe(this.expected);
    }
  }
}
