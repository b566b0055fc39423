import prettyBytes from 'pretty-bytes';
import { sum } from '../base/numbers';
import type { StorePlan } from '../protocol/models';
import { chunkingOf, Placement, storedBytes } from './placement';

export interface PlanDrive {
  folder: string;
  bytesPerSecond: number;
  availableBytes: number;
}

export interface PlanRequest {
  drives: PlanDrive[];
  copies: number;
  /** By layer. */
  blobBytes: number[][];
  /** Config and tokenizer files, which every drive holds. */
  textBytes: number;
  /** Downloaded shards, which wait on the roomiest drive. */
  stagingBytes: number;
  /** Where they wait instead, once an install has begun to put them there. */
  stagingDrive?: number;
  /** A move holds one layer twice. */
  moving: boolean;
}

export interface Plan {
  summary: StorePlan;
  stagingDrive: number;
}

/** Room for the manifest, and for a layer's table beyond what its chunks and blobs need. */
const METADATA = { fixed: 65_536, perLayer: 16_384, perChunk: 4, perBlobAndDrive: 48 };

/** Divides `total` in proportion to the weights, passing on what goes over a limit. */
export function divide(total: number, weights: number[], limits: number[]): number[] {
  const parts = weights.map(() => 0);
  const tightestFirst = [...weights.keys()].sort(
    (a, b) => limits[a]! / weights[a]! - limits[b]! / weights[b]! || 0,
  );
  for (const [rank, index] of tightestFirst.entries()) {
    const weightLeft = sum(tightestFirst.slice(rank).map((other) => weights[other]!));
    parts[index] = Math.min(limits[index]!, (total - sum(parts)) * (weights[index]! / weightLeft));
  }
  return parts;
}

function metadataBytes({ blobBytes, drives, textBytes }: PlanRequest): number {
  const blobs = blobBytes.flat();
  return (
    textBytes +
    METADATA.fixed +
    METADATA.perLayer * blobBytes.length +
    METADATA.perChunk * sum(blobs.map((bytes) => chunkingOf(bytes).chunks)) +
    METADATA.perBlobAndDrive * blobs.length * drives.length
  );
}

interface Fit {
  shares: number[];
  /** Of weights alone, by drive. */
  bytes: number[];
  peakBytes: number[];
}

function place({ blobBytes, moving }: PlanRequest, shares: number[], copies: number): Fit {
  const placement = new Placement(shares, copies);
  const byLayer = blobBytes.map((sizes, layer) => {
    const held = shares.map(() => 0);
    for (const [blob, size] of sizes.entries()) {
      const { chunkBytes, chunks } = chunkingOf(size);
      for (const { drive, count } of placement.ranges(layer, blob, chunks)) {
        held[drive]! += count * chunkBytes;
      }
    }
    return held;
  });
  const byDrive = shares.map((_, drive) => byLayer.map((held) => held[drive]!));
  const peakBytes = byDrive.map((layers) => sum(layers) + (moving ? Math.max(...layers) : 0));
  return { shares, bytes: byDrive.map(sum), peakBytes };
}

/** What a full mirror takes at its peak. */
function mirrorBytes({ blobBytes, moving }: PlanRequest): number {
  const layers = blobBytes.map((sizes) => sum(sizes.map(storedBytes)));
  return sum(layers) + (moving ? Math.max(...layers) : 0);
}

/** The fastest placement within `room`, or else the bytes that are lacking. */
function fit(request: PlanRequest, room: number[], copies: number): Fit | number {
  const speeds = request.drives.map((drive) => drive.bytesPerSecond);
  const mirror = mirrorBytes(request);
  const limits = room.map((bytes) => Math.min(1, bytes / mirror));
  // Rounding to chunks can overfill a drive a little. Its limit is then cut, twice as hard each
  // time.
  for (let caution = 1; sum(limits) >= copies; caution *= 2) {
    const placed = place(request, divide(copies, speeds, limits), copies);
    const excess = placed.peakBytes.map((bytes, drive) => bytes - room[drive]!);
    if (excess.every((bytes) => bytes <= 0)) return placed;
    for (const [drive, bytes] of excess.entries()) {
      if (bytes <= 0) continue;
      limits[drive] = Math.max(0, placed.shares[drive]! - (caution * bytes) / mirror);
    }
  }
  return Math.ceil((copies - sum(limits)) * mirror);
}

function mostCopies(request: PlanRequest, room: number[]): number {
  const mirror = mirrorBytes(request);
  let hundredths = Math.floor(100 * sum(room.map((bytes) => Math.min(1, bytes / mirror))));
  while (hundredths >= 100 && typeof fit(request, room, hundredths / 100) === 'number')
    hundredths--;
  return hundredths / 100;
}

export function planStore(request: PlanRequest): Plan {
  const { drives, copies, stagingBytes } = request;
  if (copies > drives.length) {
    throw new Error(`${copies} copies need ${Math.ceil(copies)} drives, not ${drives.length}.`);
  }
  const available = drives.map((drive) => drive.availableBytes);
  const stagingDrive = request.stagingDrive ?? available.indexOf(Math.max(...available));
  const metadata = metadataBytes(request);
  const reserved = drives.map((_, drive) => metadata + (drive === stagingDrive ? stagingBytes : 0));
  const spare = available.map((bytes, drive) => bytes - reserved[drive]!);
  const room = spare.map((bytes) => Math.max(0, bytes));
  const overdrawn = sum(spare.map((bytes) => Math.max(0, -bytes)));

  const fitted = fit(request, room, copies);
  const shortfallBytes = overdrawn + (typeof fitted === 'number' ? fitted : 0);
  const unlimited = drives.map(() => Infinity);
  const shown = shortfallBytes > 0 ? fit(request, unlimited, copies) : fitted;
  const { shares, bytes, peakBytes } = shown as Fit;
  const speeds = drives.map((drive) => drive.bytesPerSecond);
  const readShares = divide(1, speeds, shares);
  const planned = drives.map(({ folder, bytesPerSecond, availableBytes }, drive) => ({
    folder,
    bytesPerSecond,
    availableBytes,
    bytes: bytes[drive]! + metadata,
    peakBytes: peakBytes[drive]! + reserved[drive]!,
    share: shares[drive]!,
    readShare: readShares[drive]!,
  }));
  const summary: StorePlan = {
    drives: planned,
    bytes: sum(planned.map((drive) => drive.bytes)),
    peakBytes: sum(planned.map((drive) => drive.peakBytes)),
    shortfallBytes,
    maxCopies: overdrawn > 0 ? 0 : mostCopies(request, room),
    survivesLostDrive: copies >= 2,
    bytesPerSecond: Math.min(...speeds.map((speed, drive) => speed / readShares[drive]!)),
  };
  return { summary, stagingDrive };
}

export function requireFit({ shortfallBytes, peakBytes, drives }: StorePlan): void {
  if (shortfallBytes === 0) return;
  const space = drives.map((drive) => `${drive.folder} has ${prettyBytes(drive.availableBytes)}`);
  throw new Error(
    `The drives are ${prettyBytes(shortfallBytes)} short of space: the model needs ` +
      `${prettyBytes(peakBytes)} at its peak, and ${space.join(', ')}.`,
  );
}
