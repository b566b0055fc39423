import { Mutex } from '../base/mutex';
import type { CallContext } from '../protocol/contract';
import { errorMessage } from '../protocol/messages';
import type { ModelInfo, TaskProgress } from '../protocol/models';
import type { Store } from '../store/store';
import type { Work } from '../store/work';
import type { SystemService } from '../system/service';
import { ModelDamage } from './damage';
import { DriveWatcher } from './drive-watcher';
import { finishPending } from './finish-pending';
import { describeModel, idleProgress, pendingWork } from './model-info';
import { ModelUsers, type ModelUser, type OpenModel } from './model-users';
import type { ModelRecord, Registry } from './registry';
import type { OpenCheckpoint, Sources } from './sources';
import { PROGRESS_MS, Task, type TaskOptions } from './task';

const WORDING = {
  install: { doing: 'Installing', done: 'installed' },
  move: { doing: 'Moving', done: 'moved' },
  rewrite: { doing: 'Rewriting', done: 'rewritten' },
  drafter: { doing: 'Adding a drafter to', done: 'given its drafter' },
  verify: { doing: 'Verifying', done: 'verified' },
  repair: { doing: 'Repairing', done: 'repaired' },
};

/** A speed limit ends with the work that it was set for. */
const NO_WORK = { reachedBytes: 0, maxBytesPerSecond: 0 };

export interface Dependencies {
  registry: Registry;
  sources: Sources;
  system: SystemService;
  /** Whether pending work that is not paused goes on unasked. */
  resumesWork: boolean;
  /** Something that `info` gives may have changed. */
  announce: () => void;
  tellOfDamage: (name: string, message: string) => void;
  log: (line: string) => void;
  isInUse?: (name: string) => boolean;
}

/** A model in the registry: where its drives are, who has it open, and its one task. */
export class InstalledModel {
  readonly store: Store;
  readonly users: ModelUsers;
  readonly damage: ModelDamage;
  private readonly watcher: DriveWatcher;
  private task: Task | undefined;
  /** The last task for the pending work, as against one for a call. */
  private background: Task | undefined;
  /** The last task that mended damage unasked, which gives way to any other. */
  private mending: Task | undefined;
  private failure: string | null = null;
  private isClosed = false;
  private readonly redirecting = new Mutex();

  constructor(
    readonly name: string,
    readonly record: ModelRecord,
    private readonly dependencies: Dependencies,
  ) {
    this.store = record.store;
    this.users = new ModelUsers(this.store);
    this.store.onChange = () => this.update({});
    this.store.beforeSweep = () => this.users.revoke(`${name} has changed.`);
    this.damage = new ModelDamage(this, (title, body) => {
      this.notify(title, body);
      dependencies.tellOfDamage(name, body);
    });
    this.store.onDamage = (drive, fault) => {
      const kind = this.task?.progress.kind;
      this.damage.note(drive, fault, kind !== 'verify' && kind !== 'repair');
      this.mendIfDue();
    };
    this.watcher = new DriveWatcher(this.store, () => this.onDrivesChanged());
  }

  get info(): ModelInfo {
    const task = this.task?.progress ?? idleProgress(this.record, this.failure);
    return describeModel(this.name, this.record, task);
  }

  update(changes: Partial<ModelRecord>): void {
    this.dependencies.registry.save(this.name, Object.assign(this.record, changes));
    this.dependencies.announce();
  }

  /** `chosen` are folders that the user has named, which may hold missing drives. */
  refresh(chosen: string[] = []): Promise<void> {
    return this.watcher.look(chosen);
  }

  /** Changes where the drives are. Only a task that waits has no files open. */
  async relocate(change: () => void): Promise<void> {
    await this.watcher.idle;
    await this.stopMending();
    if (this.task?.progress.state !== 'waiting') this.requireIdle();
    const { layers } = this.store.manifest;
    this.damage.doubt();
    change();
    if (this.store.manifest.layers !== layers) await this.users.revoke(`${this.name} has changed.`);
    await this.refresh();
  }

  async open(user: ModelUser): Promise<OpenModel> {
    await this.refresh();
    this.requireInstalled();
    return this.users.open(user);
  }

  requireInstalled(): void {
    if (!this.record.wanted) throw new Error(`${this.name} is being removed.`);
    if (this.store.manifest.install) throw new Error(`${this.name} is not fully installed yet.`);
  }

  requireIdle(): void {
    if (!this.task) return;
    throw new Error(
      `${this.name} is being ${WORDING[this.task.progress.kind].done}. Wait for that to end.`,
    );
  }

  /** Starts the pending work in the background, from `open` if the source is open. */
  resume(open?: OpenCheckpoint): void {
    const pending = pendingWork(this.store.manifest);
    if (!pending || this.isWorking || this.isClosed) return;
    this.requireIdle();
    const { kind, progress } = pending;
    const options: TaskOptions = {
      kind,
      maxBytesPerSecond: () => this.record.maxBytesPerSecond,
      isPatient: true,
    };
    const task = new Task(options, progress, (work) => this.goOn(work, open));
    this.background = task;
    this.failure = null;
    task.result.catch((error: unknown) => {
      if (!task.stopped) this.failure = errorMessage(error);
    });
    this.track(task, () => this.afterWork(task, open));
    this.update({ paused: false });
  }

  /** Halts the pending work while `change` gives it another goal or source, and then goes on. */
  redirect(
    signal: AbortSignal,
    change: (work: Work) => Promise<void>,
    open?: OpenCheckpoint,
  ): Promise<void> {
    return this.redirecting.run(async () => {
      const wasWorking = this.isWorking;
      if (wasWorking) await this.stopTask('Other work has taken its place.');
      try {
        await this.perform('move', { signal, report: () => {} }, change);
      } catch (error) {
        if (wasWorking && !this.record.paused) this.resume();
        throw error;
      }
      this.update(pendingWork(this.store.manifest) ? { reachedBytes: 0 } : NO_WORK);
      this.resume(open);
    });
  }

  /** Runs a task that lasts only as long as the call that asked for it. */
  async perform<Result>(
    kind: TaskProgress['kind'],
    call: CallContext<TaskProgress>,
    operation: (work: Work) => Promise<Result>,
  ): Promise<Result> {
    await this.refresh();
    await this.stopMending();
    call.signal.throwIfAborted();
    if (this.isClosed) throw new Error(`${this.name} is no longer open.`);
    if (kind !== 'move') this.requireInstalled();
    this.requireIdle();
    const maxBytesPerSecond = (): number => (kind === 'move' ? this.record.maxBytesPerSecond : 0);
    const options = { kind, maxBytesPerSecond, isPatient: kind === 'repair' };
    const task = new Task(options, [0, 0], async (work) => {
      await this.catchUp();
      return operation(work);
    });
    this.track(task);
    await task.follow(call).catch(() => task.stop('Cancelled.'));
    return task.result;
  }

  async stopMending(): Promise<void> {
    if (this.task === this.mending) await this.task?.stop('Other work comes first.');
  }

  /** Pending work comes first, unless it is halted. */
  mendIfDue(): void {
    const { manifest } = this.store;
    const goesOn = this.dependencies.resumesWork && !this.record.paused && !this.failure;
    const isWorkNext = pendingWork(manifest) && goesOn;
    const isBusy = this.task || this.isClosed || manifest.install || isWorkNext;
    if (isBusy || !this.damage.isMendDue) return;
    const options: TaskOptions = { kind: 'repair', maxBytesPerSecond: () => 0 };
    this.mending = new Task(options, [0, 0], (work) => this.damage.mend(work));
    this.track(this.mending);
  }

  /** Follows the pending work to its end. */
  async wait(call: CallContext<TaskProgress>): Promise<void> {
    do {
      await this.task?.follow(call);
      await this.redirecting.idle();
    } while (this.task);
    if (!this.record.wanted) throw new Error(`${this.name} was removed.`);
    const pending = pendingWork(this.store.manifest);
    if (pending) throw new Error(this.failure ?? `The ${pending.kind} of ${this.name} is paused.`);
  }

  async stopTask(reason: string): Promise<void> {
    await this.task?.stop(reason);
    await this.watcher.idle;
  }

  /** Stops its task, and starts no other. */
  async close(reason: string): Promise<void> {
    this.isClosed = true;
    await this.stopTask(reason);
    await this.redirecting.idle();
  }

  private get isWorking(): boolean {
    return this.task !== undefined && this.task === this.background;
  }

  private track(task: Task, onEnd?: () => void): void {
    const { system, announce, log } = this.dependencies;
    const activity = system.beginActivity(`${WORDING[task.progress.kind].doing} ${this.name}`);
    const timer = setInterval(() => {
      const { doneBytes, totalBytes } = task.progress;
      activity.setProgress(totalBytes > 0 ? doneBytes / totalBytes : null);
      announce();
    }, PROGRESS_MS);
    this.task = task;
    task.ended
      .then(() => {
        clearInterval(timer);
        activity.end();
        this.task = undefined;
        onEnd?.();
        announce();
      })
      // The data folder's disk may be full, and the drives say all that matters.
      .catch((error: unknown) => log(`${this.name} could not be recorded: ${errorMessage(error)}`));
    announce();
  }

  private notify(title: string, body: string): void {
    this.dependencies.log(`${title}: ${body}`);
    this.dependencies.system.notify({ title, body, route: { screen: 'drives', id: this.name } });
  }

  private afterWork(task: Task, open?: OpenCheckpoint): void {
    const { kind, doneBytes } = task.progress;
    const pending = pendingWork(this.store.manifest);
    if (!pending) {
      this.update(NO_WORK);
      const news = kind === 'drafter' ? 'has its drafter' : `is ${WORDING[kind].done}`;
      if (this.store.isWhole) this.notify(`${this.name} ${news}`, 'It is ready to use.');
      return this.mendIfDue();
    }
    this.update({ reachedBytes: pending.kind === kind ? doneBytes : 0 });
    if (this.failure) this.notify(`${WORDING[kind].doing} ${this.name} stopped`, this.failure);
    // Work whose drives were changed goes on after the move, and a drafter comes after all else.
    else if (!task.stopped) this.resume(open);
  }

  private async goOn(work: Work, open?: OpenCheckpoint): Promise<void> {
    const { dependencies, store, name } = this;
    await this.watcher.idle;
    await this.catchUp();
    const { sources } = dependencies;
    const openCheckpoint = open ?? sources.lazily(store.manifest.source, work.signal);
    const isInUse = (): boolean => dependencies.isInUse?.(name) ?? false;
    await finishPending(this, { sources, openCheckpoint, isInUse }, work);
  }

  private async onDrivesChanged(): Promise<void> {
    this.users.update();
    this.damage.afterDrivesChanged();
    this.update({});
    if (!this.task) await this.catchUp();
  }

  /** A drive's manifest is ahead of ours after a commit that failed half-way, or work elsewhere. */
  private async catchUp(): Promise<void> {
    if (await this.store.catchUp()) await this.users.revoke(`${this.name} has changed.`);
  }
}
