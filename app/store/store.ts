import { accessSync, existsSync, realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { explainDriveError } from '../drives/errors';
import { sha256, writeDurably } from '../base/files';
import { inParallel } from '../base/parallel';
import { decodeTable, type LayerTable } from './layer-table';
import {
  encodeManifest,
  isBehind,
  isHeldBy,
  MANIFEST,
  markerOf,
  metadataFiles,
  readManifest,
  type Manifest,
  type StoreDrive,
} from './manifest';
import { deleteFiles, isContent } from './own-files';

export class MissingDriveError extends Error {
  constructor(folders: string[]) {
    super(
      folders.length === 1
        ? `The drive ${folders[0]} is missing. Plug it in, or replace it.`
        : `The drives ${folders.join(', ')} are missing. Plug them in, or replace them.`,
    );
  }
}

/** Where a drive was last seen on this machine. */
export interface Sighting {
  /** The folder that the user chose. */
  folder: string;
  /** Of the store's folder in it. Renaming and remounting keep this, and a copy has another. */
  inode?: number;
}

/** What a read has found wrong on a drive: a small file, or chunks of weights. */
export interface Fault {
  file?: string;
  chunks?: number;
}

/** One model's folders on all its drives. Every write to them goes through `write`. */
export class Store {
  /** Called when the manifest has been replaced. */
  onChange: () => void = () => {};
  /** Awaited after a commit, while the files that it has replaced can still be read. */
  beforeSweep: () => Promise<void> = async () => {};
  /** Called whenever a read meets damage, even if a copy then serves. */
  onDamage: (drive: StoreDrive, fault: Fault) => void = () => {};

  /**
   * `sightings` are by drive id. A drive with none is expected where the manifest remembers it.
   * With null it is missing until the user points to it, as that folder may be another copy's.
   */
  constructor(
    public manifest: Manifest,
    public sightings = new Map<string, Sighting | null>(),
  ) {}

  /** Those that are written to. */
  get activeDrives(): StoreDrive[] {
    return this.manifest.drives.filter((drive) => !drive.retiring);
  }

  /** Those that an install or a move waits for. */
  get neededDrives(): StoreDrive[] {
    return this.manifest.drives.filter((drive) => !drive.givenUp);
  }

  get presentDrives(): StoreDrive[] {
    return this.manifest.drives.filter((drive) => this.isPresent(drive));
  }

  /** The present drives hold every chunk. */
  get isWhole(): boolean {
    return isHeldBy(this.manifest, new Set(this.presentDrives.map(({ id }) => id)));
  }

  drive(id: string): StoreDrive {
    return this.manifest.drives.find((drive) => drive.id === id)!;
  }

  /** The drive whose marker is in one of the user's folders, which may be a copy of its own. */
  markedIn(location: string): StoreDrive | undefined {
    return this.manifest.drives.find((drive) => this.isMarked(drive, location));
  }

  /** The drive that is in one of the user's folders, by whatever path. */
  driveIn(location: string): StoreDrive | undefined {
    const drive = this.markedIn(location);
    if (!drive || !this.isPresent(drive)) return undefined;
    const [given, own] = [location, this.locationOf(drive)].map((path) =>
      realpathSync.native(path),
    );
    return given === own ? drive : undefined;
  }

  /** The folder that the user chose, which names the drive. */
  locationOf(drive: StoreDrive): string {
    return this.sightings.get(drive.id)?.folder ?? drive.folder;
  }

  folderOf(drive: StoreDrive): string {
    return join(this.locationOf(drive), this.manifest.folder);
  }

  isPresent(drive: StoreDrive): boolean {
    return this.sightings.get(drive.id) !== null && this.isMarked(drive, this.locationOf(drive));
  }

  see(drive: StoreDrive, folder: string): void {
    this.sightings.set(drive.id, { folder, inode: this.inodeIn(folder) });
  }

  /** Whether this is the very folder that the drive was seen in, under another path. */
  hasMovedTo(drive: StoreDrive, folder: string): boolean {
    const seen = this.sightings.get(drive.id);
    if (seen === null || !this.isMarked(drive, folder)) return false;
    if (seen?.inode !== undefined) return seen.inode === this.inodeIn(folder);
    // One that was never seen can't be told from a copy, so it can only have swapped with another.
    return this.manifest.drives.some(
      (other) => this.sightings.get(other.id) !== null && this.locationOf(other) === folder,
    );
  }

  /** Goes on with another copy of the model, whose drives have been changed apart from these. */
  become(copy: Store): void {
    this.sightings = copy.sightings;
    this.replace(copy.manifest);
  }

  requirePresent(drives: StoreDrive[]): void {
    const missing = drives.filter((drive) => !this.isPresent(drive));
    if (missing.length > 0) throw this.absenceOf(missing);
  }

  /** Puts a failure in words that name the drive. */
  explain(drive: StoreDrive, error: unknown): unknown {
    if (!this.isPresent(drive)) return this.absenceOf([drive]);
    return explainDriveError(error, this.locationOf(drive));
  }

  /** Throws a failure to read a file, unless it means that the file is lost. */
  requireDamage(drive: StoreDrive, error: unknown): undefined {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'ENOENT' && code !== 'EIO') throw this.explain(drive, error);
  }

  /** Runs `work` on the drive's folder, if that drive is really there. */
  async write<Result>(
    drive: StoreDrive,
    work: (folder: string) => Promise<Result>,
  ): Promise<Result> {
    this.requirePresent([drive]);
    try {
      return await work(this.folderOf(drive));
    } catch (error) {
      throw this.explain(drive, error);
    }
  }

  /** A drive that has been pulled out, or has left the store, is not a damaged one. */
  noteDamage({ id }: StoreDrive, fault: Fault): void {
    const drive = this.presentDrives.find((each) => each.id === id);
    // A retiring drive gets no new files.
    if (drive && !(fault.file && drive.retiring)) this.onDamage(drive, fault);
  }

  /** A table or text file. Undefined if this drive's copy is absent or damaged. */
  async readCopy(drive: StoreDrive, name: string): Promise<Buffer | undefined> {
    const content = await readFile(join(this.folderOf(drive), name)).catch((error: unknown) =>
      this.requireDamage(drive, error),
    );
    // A commit may have replaced the file meanwhile.
    const hash = metadataFiles(this.manifest).get(name);
    if (content && sha256(content) === hash) return content;
    if (hash) this.noteDamage(drive, { file: name });
    return undefined;
  }

  /** A table or text file, from the first drive that has a good copy. */
  async findMetadata(name: string): Promise<Buffer | undefined> {
    for (const drive of this.presentDrives) {
      const content = await this.readCopy(drive, name);
      if (content) return content;
    }
    return undefined;
  }

  async readMetadata(name: string): Promise<Buffer> {
    const content = await this.findMetadata(name);
    if (!content) throw this.lossOf(name);
    return content;
  }

  /** The error for something that no drive can give. */
  lossOf(what: string): Error {
    const present = this.presentDrives.map((drive) => this.locationOf(drive));
    if (present.length === 0) return this.absenceOf(this.manifest.drives);
    const advice = this.manifest.install ? 'Remove it and install it again' : 'Repair the model';
    return new Error(`${what} is damaged on ${present.join(', ')}. ${advice}.`);
  }

  async table(layer: number): Promise<LayerTable> {
    return decodeTable(await this.readMetadata(this.manifest.layers[layer]!.table));
  }

  /** Ends a commit that reached only some drives. Resolves to whether one had a newer manifest. */
  async catchUp(): Promise<boolean> {
    const { generation } = this.manifest;
    const drives = this.presentDrives;
    const found = await Promise.all(drives.map((drive) => readManifest(this.folderOf(drive))));
    for (const manifest of found) {
      if (manifest && manifest.generation > this.manifest.generation) this.replace(manifest);
    }
    const { manifest } = this;
    const updates = this.activeDrives.map(async (drive) => {
      const index = drives.findIndex(({ id }) => id === drive.id);
      if (index < 0) return;
      const own = found[index];
      // A drive that is joining has none until a commit reaches it.
      if (!own && !manifest.moving) this.noteDamage(drive, { file: MANIFEST });
      if (!own || own.generation === manifest.generation) return;
      // An old copy that was put back keeps the manifest that is true of its files.
      if (!(await isBehind(this.folderOf(drive), manifest)))
        await this.writeManifest(drive, manifest);
    });
    // A drive that can't be written to can still be read.
    await Promise.allSettled(updates);
    return this.manifest.generation > generation;
  }

  writeManifest(drive: StoreDrive, manifest: Manifest): Promise<void> {
    return this.write(drive, (folder) =>
      writeDurably(folder, [[MANIFEST, encodeManifest(manifest)]]),
    );
  }

  /**
   * The one way a store changes. New files reach every drive before any manifest names them, and
   * old ones go only when no manifest does, so each drive's manifest is true at every moment.
   * A commit with no new files passes over missing drives, which catch up when they are back.
   */
  async commit(changes: Partial<Manifest>, newFiles = new Map<string, Buffer>()): Promise<void> {
    const next = { ...this.manifest, ...changes, generation: this.manifest.generation + 1 };
    const drives = next.drives.filter(
      (drive) => !drive.retiring && (newFiles.size > 0 || this.isPresent(drive)),
    );
    await inParallel(drives, (drive) =>
      this.write(drive, (folder) => writeDurably(folder, newFiles)),
    );
    await inParallel(drives, (drive) => this.writeManifest(drive, next));
    this.replace(next);
    await this.beforeSweep();
    await this.sweep();
  }

  /** Deletes layer files of other generations, and what interrupted writes have left. */
  async sweep(): Promise<void> {
    const { manifest } = this;
    const weights = manifest.layers.map((layer) => layer?.weights);
    const used = new Set([MANIFEST, ...metadataFiles(manifest).keys(), ...weights]);
    const isSpare = (name: string): boolean => isContent(manifest, name) && !used.has(name);
    const drives = this.activeDrives.filter((drive) => this.isPresent(drive));
    await inParallel(drives, (drive) =>
      this.write(drive, (folder) => deleteFiles(folder, isSpare)),
    );
  }

  /** A drive that we may not look at, as before macOS has the user's consent, only seems absent. */
  absenceOf(drives: StoreDrive[]): Error {
    for (const drive of drives) {
      try {
        accessSync(join(this.folderOf(drive), markerOf(drive)));
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (code !== 'EPERM' && code !== 'EACCES') continue;
        return explainDriveError(error, this.locationOf(drive)) as Error;
      }
    }
    return new MissingDriveError(drives.map((drive) => this.locationOf(drive)));
  }

  private isMarked(drive: StoreDrive, location: string): boolean {
    return existsSync(join(location, this.manifest.folder, markerOf(drive)));
  }

  private inodeIn(location: string): number | undefined {
    return statSync(join(location, this.manifest.folder), { throwIfNoEntry: false })?.ino;
  }

  private replace(manifest: Manifest): void {
    this.manifest = manifest;
    this.onChange();
  }
}
