import type { Architecture, DrafterArchitecture } from './architecture';

/**
 * How a matrix's bytes are laid out. All are row-major. `packed-bf16` is what `packPanel` writes;
 * `mxfp4` is the checkpoint's `weight_packed`, with its `weight_scale` at `scaleOffset`;
 * `mxfp4-blocks` is the same weights as `reorderMxfp4` writes them, which a GPU reads as they lie.
 * `fp8` is E4M3 bytes, followed by an E8M0 scale for each square of 128. `i64` is a table of ids.
 */
export type Encoding =
  'f32' | 'f16' | 'bf16' | 'packed-bf16' | 'mxfp4' | 'mxfp4-blocks' | 'fp8' | 'i64';

/** Chunks, file offsets and reads are multiples of this, the page size of Apple Silicon. */
export const ALIGNMENT = 16_384;

/** Whole rows of a trunk tensor: the unit that is kept in memory or streamed. */
export interface Panel {
  blob: number;
  rows: number;
  encoding: Exclude<Encoding, 'mxfp4' | 'mxfp4-blocks'>;
}

/** A vector is one row; a convolution is a row per channel. `embed_tokens` is never packed. */
export interface TrunkTensor {
  columns: number;
  panels: Panel[];
}

export interface ExpertMatrix {
  encoding: Exclude<Encoding, 'packed-bf16' | 'fp8' | 'i64'>;
  rows: number;
  columns: number;
  /** Bytes from the start of the expert's blob. */
  offset: number;
  scaleOffset?: number;
}

/** Expert `e` is blob `firstBlob + e`. All experts of a layer share one layout. */
export interface ExpertLayout {
  firstBlob: number;
  count: number;
  gate: ExpertMatrix;
  up: ExpertMatrix;
  down: ExpertMatrix;
}

/**
 * Where one layer's bytes are. A blob is a panel or an expert, cut into equal chunks and
 * zero-padded to a whole one. An extent is a run of one blob's chunks in one drive's file.
 * Extents may overlap, and a drive may hold several of one blob.
 */
export interface LayerLayout {
  /** The layer's file in each drive's folder, by drive index. */
  files: string[];
  /** Two numbers a blob: bytes per chunk, chunk count. */
  blobs: Uint32Array;
  /** The CRC32C of every chunk, blob after blob. */
  checksums: Uint32Array;
  /** Five numbers an extent: blob, drive, first chunk, chunk count, file offset / ALIGNMENT. */
  extents: Uint32Array;
  tensors: Record<string, TrunkTensor>;
  experts?: ExpertLayout;
}

export interface DriveLocation {
  /** Names the drive in errors, and holds the layer files. Empty if the drive is absent. */
  folder: string;
  /** A file that only this drive's folder has. Without it the drive counts as absent. */
  marker: string;
  /** Measured; the reader starts from it and then follows the live rate. */
  bytesPerSecond: number;
}

export interface ModelLayout {
  architecture: Architecture;
  drafter?: DrafterArchitecture;
  drives: DriveLocation[];
  /**
   * One a layer, then one for `embed_tokens.weight`, `lm_head.weight` (stored even when tied),
   * `norm.weight` and K3's `output_attn_res_{norm,proj}.weight`, then one for the drafter, if any.
   */
  layers: LayerLayout[];
}
