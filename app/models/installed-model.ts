import type { CallContext } from '../protocol/contract';
import { errorMessage } from '../protocol/messages';
import type { ModelInfo, TaskProgress } from '../protocol/models';
import { installShards } from '../store/install';
import { moveLayers } from '../store/move';
import type { OpenCheckpoint } from '../store/recovery';
import type { Store } from '../store/store';
import type { Work } from '../store/work';
import type { SystemService } from '../system/service';
import { DriveWatcher } from './drive-watcher';
import { describeModel, idleProgress, pendingWork } from './model-info';
import { ModelUsers, type ModelUser, type OpenModel } from './model-users';
import type { ModelRecord, Registry } from './registry';
import type { Sources } from './sources';
import { PROGRESS_MS, Task, type TaskOptions } from './task';

const WORDING = {
  install: { doing: 'Installing', done: 'installed' },
  move: { doing: 'Moving', done: 'moved' },
  verify: { doing: 'Verifying', done: 'verified' },
  repair: { doing: 'Repairing', done: 'repaired' },
};

export interface Dependencies {
  registry: Registry;
  sources: Sources;
  system: SystemService;
  /** Something that `info` gives may have changed. */
  announce: () => void;
  log: (line: string) => void;
}

/** A model in the registry: where its drives are, who has it open, and its one task. */
export class InstalledModel {
  readonly store: Store;
  readonly users: ModelUsers;
  private readonly watcher: DriveWatcher;
  private task: Task | undefined;
  private failure: string | null = null;

  constructor(
    readonly name: string,
    readonly record: ModelRecord,
    private readonly dependencies: Dependencies,
  ) {
    this.store = record.store;
    this.users = new ModelUsers(this.store);
    this.store.onChange = () => this.update({});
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
    if (this.task?.progress.state !== 'waiting') this.requireIdle();
    const { layers } = this.store.manifest;
    change();
    if (this.store.manifest.layers !== layers) await this.users.revoke(`${this.name} has changed.`);
    await this.refresh();
  }

  async open(user: ModelUser): Promise<OpenModel> {
    await this.refresh();
    this.requireInstalled();
    if (this.task?.progress.kind === 'move') this.requireIdle();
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

  /** Starts the pending install or move in the background, from `open` if the source is open. */
  resume(open?: OpenCheckpoint): void {
    const pending = pendingWork(this.store.manifest);
    if (pending?.kind === this.task?.progress.kind || !pending) return;
    this.requireIdle();
    const { kind, progress } = pending;
    const options: TaskOptions = {
      kind,
      maxBytesPerSecond: () => this.record.maxBytesPerSecond,
      awaitDrives: (signal) => this.watcher.untilAllPresent(signal),
    };
    const task = new Task(options, progress, (work) => {
      open ??= this.dependencies.sources.lazily(this.store.manifest.source, work.signal);
      return this.finishPending(open, work);
    });
    this.failure = null;
    task.result.then(
      () => this.notify(`${this.name} is ${WORDING[kind].done}`, 'It is ready to use.'),
      (error: unknown) => {
        if (task.stopped) return;
        this.failure = errorMessage(error);
        this.notify(`${WORDING[kind].doing} ${this.name} stopped`, this.failure);
      },
    );
    this.track(task);
    this.update({ paused: false });
  }

  /** Runs a task that lasts only as long as the call that asked for it. */
  async perform<Result>(
    kind: TaskProgress['kind'],
    call: CallContext<TaskProgress>,
    operation: (work: Work) => Promise<Result>,
  ): Promise<Result> {
    await this.refresh();
    call.signal.throwIfAborted();
    this.requireInstalled();
    this.requireIdle();
    const task = new Task({ kind, maxBytesPerSecond: () => 0 }, [0, 0], async (work) => {
      await this.catchUp();
      return operation(work);
    });
    this.track(task);
    await task.follow(call).catch(() => task.stop('Cancelled.'));
    return task.result;
  }

  /** Follows the pending install or move to its end. */
  async wait(call: CallContext<TaskProgress>): Promise<void> {
    if (this.task) await this.task.follow(call);
    if (!this.record.wanted) throw new Error(`${this.name} was removed.`);
    const pending = pendingWork(this.store.manifest);
    if (pending) throw new Error(this.failure ?? `The ${pending.kind} of ${this.name} is paused.`);
  }

  async stopTask(reason: string): Promise<void> {
    await this.task?.stop(reason);
    await this.watcher.idle;
  }

  private track(task: Task): void {
    const { system, announce } = this.dependencies;
    const activity = system.beginActivity(`${WORDING[task.progress.kind].doing} ${this.name}`);
    const timer = setInterval(() => {
      const { doneBytes, totalBytes } = task.progress;
      activity.setProgress(totalBytes > 0 ? doneBytes / totalBytes : null);
      announce();
    }, PROGRESS_MS);
    this.task = task;
    void task.ended.then(() => {
      clearInterval(timer);
      activity.end();
      this.task = undefined;
      announce();
    });
    announce();
  }

  private notify(title: string, body: string): void {
    this.dependencies.log(`${title}: ${body}`);
    this.dependencies.system.notify({ title, body, route: { screen: 'drives', id: this.name } });
  }

  private async finishPending(open: OpenCheckpoint, work: Work): Promise<void> {
    const { store } = this;
    await this.watcher.idle;
    await this.catchUp();
    store.requirePresent(store.activeDrives);
    try {
      if (store.manifest.install) return await installShards(store, await open(), work);
      await this.users.revoke(`${this.name} is being moved.`);
      await moveLayers(store, open, work);
      this.update({ damage: null });
    } catch (error) {
      // A drive that is pulled out makes all sorts of calls fail.
      store.requirePresent(store.activeDrives);
      throw error;
    }
  }

  private async onDrivesChanged(): Promise<void> {
    this.users.update();
    this.update({});
    if (!this.task) await this.catchUp();
  }

  /** A drive's manifest is ahead of ours after a commit that failed half-way, or work elsewhere. */
  private async catchUp(): Promise<void> {
    if (await this.store.catchUp()) await this.users.revoke(`${this.name} has changed.`);
  }
}
