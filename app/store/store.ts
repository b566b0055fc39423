import { accessSync, existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explainDriveError } from '../drives/errors';
import { sha256, writeDurably } from '../base/files';
import { inParallel } from '../base/parallel';
import { decodeTable, type LayerTable } from './layer-table';
import {
  encodeManifest,
  MANIFEST,
  markerOf,
  metadataFiles,
  readManifest,
  type Manifest,
  type StoreDrive,
} from './manifest';

export class MissingDriveError extends Error {
  constructor(folders: string[]) {
    super(
      folders.length === 1
        ? `The drive ${folders[0]} is missing. Plug it in, or replace it.`
        : `The drives ${folders.join(', ')} are missing. Plug them in, or replace them.`,
    );
  }
}

/** Layer files of other generations, and what an interrupted write of the manifest leaves. */
const SWEEPABLE = /^(layer-|manifest\.)/;

/** One model's folders on all its drives. Every write to them goes through `write`. */
export class Store {
  /** Called when the manifest has been replaced. */
  onChange: () => void = () => {};

  /** `locations` says, by drive id, in which of the user's folders each drive was last seen. */
  constructor(
    public manifest: Manifest,
    readonly locations = new Map<string, string>(),
  ) {}

  /** Those that are written to. */
  get activeDrives(): StoreDrive[] {
    return this.manifest.drives.filter((drive) => !drive.retiring);
  }

  get presentDrives(): StoreDrive[] {
    return this.manifest.drives.filter((drive) => this.isPresent(drive));
  }

  drive(id: string): StoreDrive {
    return this.manifest.drives.find((drive) => drive.id === id)!;
  }

  /** The drive whose marker is in one of the user's folders, by whatever path. */
  driveIn(location: string): StoreDrive | undefined {
    const { drives, folder } = this.manifest;
    return drives.find((drive) => existsSync(join(location, folder, markerOf(drive))));
  }

  /** The folder that the user chose, which names the drive. */
  locationOf(drive: StoreDrive): string {
    return this.locations.get(drive.id) ?? drive.folder;
  }

  folderOf(drive: StoreDrive): string {
    return join(this.locationOf(drive), this.manifest.folder);
  }

  isPresent(drive: StoreDrive): boolean {
    return existsSync(join(this.folderOf(drive), markerOf(drive)));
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

  /** Undefined if this drive's copy is absent or damaged. */
  async readCopy(drive: StoreDrive, name: string, hash: string): Promise<Buffer | undefined> {
    const content = await readFile(join(this.folderOf(drive), name)).catch((error: unknown) =>
      this.requireDamage(drive, error),
    );
    return content && sha256(content) === hash ? content : undefined;
  }

  /** A table or text file, from the first drive that has a good copy. */
  async findMetadata(name: string): Promise<Buffer | undefined> {
    const hash = metadataFiles(this.manifest).get(name)!;
    for (const drive of this.presentDrives) {
      const content = await this.readCopy(drive, name, hash);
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
    return new Error(`${what} is damaged on ${present.join(', ')}. Repair the model.`);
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
    const behind = this.activeDrives.filter(({ id }) => {
      const manifest = found[drives.findIndex((drive) => drive.id === id)];
      return manifest && manifest.generation < this.manifest.generation;
    });
    // A drive that can't be written to can still be read.
    await Promise.allSettled(behind.map((drive) => this.writeManifest(drive, this.manifest)));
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
   */
  async commit(changes: Partial<Manifest>, newFiles = new Map<string, Buffer>()): Promise<void> {
    const next = { ...this.manifest, ...changes, generation: this.manifest.generation + 1 };
    const drives = next.drives.filter((drive) => !drive.retiring);
    await inParallel(drives, (drive) =>
      this.write(drive, (folder) => writeDurably(folder, newFiles)),
    );
    await inParallel(drives, (drive) => this.writeManifest(drive, next));
    this.replace(next);
    await this.sweep();
  }

  async sweep(): Promise<void> {
    const used = new Set(this.manifest.layers.flatMap((layer) => [layer?.table, layer?.weights]));
    await inParallel(this.activeDrives, (drive) =>
      this.write(drive, async (folder) => {
        for (const name of await readdir(folder)) {
          if (SWEEPABLE.test(name) && !used.has(name)) await rm(join(folder, name));
        }
      }),
    );
  }

  /** A drive that we may not look at, as before macOS has the user's consent, only seems absent. */
  private absenceOf(drives: StoreDrive[]): Error {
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

  private replace(manifest: Manifest): void {
    this.manifest = manifest;
    this.onChange();
  }
}
