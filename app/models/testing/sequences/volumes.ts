import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { overwrite } from '../../../store/testing/faults';
import { copyTree } from '../../../store/testing/trees';

const SPOILED = Buffer.from('<spoiled by a test>');
const BYSTANDERS = ['layer-mine', 'manifest.mine', 'drive-mine', 'staging/mine'];

/** A disk with a `models` folder. It stays the same object wherever it is mounted. */
export class Volume {
  isPlugged = true;

  constructor(public mountPoint: string) {}

  get folder() {
    return join(this.mountPoint, 'models');
  }

  /** The folders of the stores whose name starts so. */
  stores(name: string) {
    const names = readdirSync(this.folder).filter((entry) => entry.startsWith(`${name}-`));
    return names.sort().map((entry) => join(this.folder, entry));
  }

  /** Every file, with what changes when it is written or replaced. */
  state() {
    const files = readdirSync(this.folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => {
        const path = join(entry.parentPath, entry.name);
        const { ino, size, mtimeMs } = statSync(path);
        return [relative(this.folder, path), `${ino} ${size} ${mtimeMs}`];
      });
    return new Map(files as [string, string][]);
  }

  moveTo(mountPoint: string) {
    renameSync(this.mountPoint, mountPoint);
    this.mountPoint = mountPoint;
  }
}

export class Volumes {
  readonly all: Volume[] = [];
  private readonly lastMounts = new Map<Volume, string>();
  private count = 0;

  constructor(private readonly root: string) {}

  get plugged() {
    return this.all.filter(({ isPlugged }) => isPlugged);
  }

  at(folder: string) {
    return this.plugged.find((volume) => volume.folder === folder);
  }

  add(mountPoint = this.freePath()) {
    const volume = new Volume(mountPoint);
    mkdirSync(volume.folder, { recursive: true });
    writeFileSync(join(volume.folder, 'mine'), 'mine');
    this.all.push(volume);
    return volume;
  }

  copy(original: Volume) {
    const volume = new Volume(copyTree(original.mountPoint, this.freePath()));
    this.all.push(volume);
    return volume;
  }

  unplug(volume: Volume) {
    this.lastMounts.set(volume, volume.mountPoint);
    volume.moveTo(this.freePath());
    volume.isPlugged = false;
  }

  plugIn(volume: Volume, elsewhere: boolean) {
    const last = this.lastMounts.get(volume)!;
    volume.moveTo(elsewhere || existsSync(last) ? this.freePath() : last);
    volume.isPlugged = true;
  }

  private freePath() {
    return join(this.root, `volume ${this.count++}`);
  }
}

export const isBystander = (file: string) => file.endsWith('mine');

export function plantBystanders(folder: string) {
  for (const path of BYSTANDERS.map((file) => join(folder, file))) {
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) writeFileSync(path, 'mine');
  }
}

export function spoil(path: string, place: number) {
  const room = statSync(path).size - SPOILED.length;
  if (room > 0) overwrite(path, place % room, SPOILED);
}

/** Knows damage by its look, and so owes nothing to the store's own checksums. */
export function isSpoiled(path: string) {
  return !existsSync(path) || readFileSync(path).includes(SPOILED);
}
