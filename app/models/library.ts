import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { Mutex } from '../base/mutex';
import type { CallContext } from '../protocol/contract';
import {
  modelKey,
  type DriveChoice,
  type ModelSource,
  type modelsCalls,
  type Removal,
  type UnreadableModel,
} from '../protocol/models';
import { arrangeInstall } from '../store/arrangement';
import { findStores } from '../store/discovery';
import { drafterGoal } from '../store/drafter';
import { deleteStore } from '../store/drive-folders';
import { createStore, describeStore } from '../store/install';
import { requireFit } from '../store/planner';
import { suggestName, type Inspection } from '../checkpoint/inspection';
import { adoptInto, requireInStep } from './adoption';
import { addDrafter } from './drafters';
import { InstalledModel, type Dependencies } from './installed-model';
import { pendingWork } from './model-info';
import { newRecord, type ModelRecord } from './registry';
import { describeSource } from '../checkpoint/source';

type InstallRequest = z.output<(typeof modelsCalls)['models.install']['input']>;

const MAX_NAME_LENGTH = 100;

function checkName(name: string): string {
  if (name.length > MAX_NAME_LENGTH || !/^[^\s\p{C}](\P{C}*[^\s\p{C}])?$/u.test(name)) {
    throw new Error(
      `${JSON.stringify(name.slice(0, 2 * MAX_NAME_LENGTH))} can't name a model: use 1 to ` +
        `${MAX_NAME_LENGTH} printable characters, with no space at either end.`,
    );
  }
  return name;
}

/** With no revision asked for, the one that an install has pinned is meant. */
function isSameSource(installed: ModelSource, found: ModelSource, asked: ModelSource): boolean {
  if (describeSource(installed) !== describeSource(found)) return false;
  if (installed.kind !== 'hub' || found.kind !== 'hub' || asked.kind !== 'hub') return true;
  return asked.revision === undefined || installed.revision === found.revision;
}

/** The models of this data folder, by name. */
export class Library {
  unreadable: UnreadableModel[];
  private readonly byKey = new Map<string, InstalledModel>();
  private readonly changing = new Mutex();

  constructor(
    private readonly home: string,
    private readonly dependencies: Dependencies,
  ) {
    const { records, unreadable } = dependencies.registry.load();
    this.unreadable = unreadable;
    for (const [name, record] of records) {
      const model = new InstalledModel(name, record, dependencies);
      if (record.wanted) this.byKey.set(modelKey(name), model);
      else void this.changing.run(() => this.discard(model));
    }
  }

  get models(): InstalledModel[] {
    return [...this.byKey.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  get(name: string): InstalledModel {
    const model = this.byKey.get(modelKey(name));
    if (model) return model;
    const unreadable = this.findUnreadable(name);
    if (unreadable) throw new Error(unreadable.message);
    const names = this.models.map((other) => other.name).join(', ');
    const known = names ? `Installed: ${names}.` : 'None is installed yet.';
    throw new Error(`There is no model named "${name}". ${known}`);
  }

  async drivesOrHome(drives: DriveChoice[]): Promise<DriveChoice[]> {
    if (drives.length > 0) return drives;
    const folder = join(this.home, 'models');
    await mkdir(folder, { recursive: true });
    return [{ folder }];
  }

  /** Starts an install, or goes on with the one of that name and source. */
  async install(
    request: InstallRequest,
    { signal, report }: CallContext<string[]>,
  ): Promise<InstalledModel> {
    const { source, maxBytesPerSecond } = request;
    const { origin, inspect } = await this.dependencies.sources.prepare(source, signal);
    const name = checkName(request.name ?? suggestName(origin));

    return this.changing.run(async () => {
      const existing = this.byKey.get(modelKey(name));
      if (!existing) {
        const inspection = await inspect();
        report(inspection.info.warnings);
        const model = await this.create(name, inspection, request, signal);
        model.resume(() => Promise.resolve(inspection.checkpoint));
        return model;
      }
      if (request.name !== undefined && name !== existing.name) {
        throw new Error(
          `There is already a model named ${existing.name}, and letter case does not tell ` +
            'names apart. Choose another name.',
        );
      }
      const installed = existing.store.manifest.source;
      if (!isSameSource(installed, origin, source)) {
        throw new Error(
          `${existing.name} is already the name of a model from ${describeSource(installed)}. ` +
            'Choose another name, or remove that model.',
        );
      }
      await existing.refresh(request.drives.map(({ folder }) => folder));
      requireSameDrives(existing, request);
      if (request.drafter)
        await addDrafter(existing, this.dependencies.sources, request.drafter, signal);
      if (pendingWork(existing.store.manifest)) existing.update({ maxBytesPerSecond });
      await existing.stopMending();
      existing.resume();
      return existing;
    });
  }

  adopt(folders: string[]): Promise<InstalledModel[]> {
    return this.changing.run(async () => {
      const stores = await findStores(folders);
      for (const store of stores) await requireInStep(store);
      const adopted: InstalledModel[] = [];
      for (const store of stores) {
        const { folder, name } = store.manifest;
        const known = this.models.find((model) => model.store.manifest.folder === folder);
        if (known) await adoptInto(known, store);
        const model = known ?? this.add(this.freeName(name), { ...newRecord(store), paused: true });
        await model.refresh();
        adopted.push(model);
      }
      return adopted;
    });
  }

  remove(name: string): Promise<Removal> {
    return this.changing.run(async () => {
      if (this.forgetUnreadable(name)) return { leftBehind: [], onlyForgotten: true };
      const model = this.get(name);
      // A model whose manifest can't be read must still be removable.
      await Promise.allSettled([model.refresh()]);
      this.byKey.delete(modelKey(name));
      return { leftBehind: await this.discard(model) };
    });
  }

  async stop(): Promise<void> {
    await this.changing.idle();
    await Promise.all(this.models.map((model) => model.close('Tributary was closed.')));
  }

  private async create(
    name: string,
    inspection: Inspection,
    { copies, maxBytesPerSecond, ...request }: InstallRequest,
    signal: AbortSignal,
  ): Promise<InstalledModel> {
    const drafter = await this.dependencies.sources.drafterFor(inspection, request.drafter, signal);
    const drives = await this.drivesOrHome(request.drives);
    const arrangement = await arrangeInstall(inspection, drives, copies, drafter);
    requireFit(arrangement.plan);
    const textFiles = await inspection.checkpoint.textFiles(signal);
    const store = describeStore(name, inspection, textFiles, arrangement);
    const record = { ...newRecord(store), wanted: false, maxBytesPerSecond };
    this.forgetUnreadable(name);
    this.dependencies.registry.save(name, record);
    try {
      await createStore(store, textFiles, drafter && { addingDrafter: drafterGoal(drafter) });
    } catch (error) {
      await this.discard(new InstalledModel(name, record, this.dependencies));
      throw error;
    }
    return this.add(name, { ...record, wanted: true });
  }

  private add(name: string, record: ModelRecord): InstalledModel {
    const model = new InstalledModel(name, record, this.dependencies);
    this.forgetUnreadable(name);
    this.byKey.set(modelKey(name), model);
    model.update({});
    return model;
  }

  private async discard(model: InstalledModel): Promise<string[]> {
    const reason = `${model.name} was removed.`;
    model.update({ wanted: false });
    await model.close(reason);
    await model.users.revoke(reason);
    const leftBehind = await deleteStore(model.store);
    this.dependencies.registry.delete(model.name);
    return leftBehind;
  }

  private findUnreadable(name: string): UnreadableModel | undefined {
    return this.unreadable.find((model) => modelKey(model.name) === modelKey(name));
  }

  /** Returns whether there was such a record. */
  private forgetUnreadable(name: string): boolean {
    const forgotten = this.findUnreadable(name);
    if (!forgotten) return false;
    this.dependencies.registry.delete(forgotten.name);
    this.unreadable = this.unreadable.filter((model) => model !== forgotten);
    this.dependencies.announce();
    return true;
  }

  private freeName(name: string): string {
    let free = name;
    for (let n = 2; this.byKey.has(modelKey(free)); n++) free = `${name}-${n}`;
    return free;
  }
}

/** Installing again never moves a model, so other drives or copies must not seem to be granted. */
function requireSameDrives({ name, store }: InstalledModel, request: InstallRequest): void {
  const { drives: asked, copies } = request;
  store.requirePresent(store.activeDrives);
  const held = store.activeDrives.map((drive) => store.locationOf(drive));
  const isSame = asked.length === held.length && asked.every(({ folder }) => store.driveIn(folder));
  if (asked.length > 0 && !isSame) {
    throw new Error(
      `${name} is already on ${held.join(', ')}. Change its drives, or choose another name.`,
    );
  }
  if (copies > 1 && copies !== store.manifest.copies) {
    throw new Error(`${name} is already installed with other copies. Change its copies instead.`);
  }
}
