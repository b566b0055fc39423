import { native, type ExpertLayout, type ExpertMatrix } from '../addon';
import { MXFP4_GROUP } from '../checkpoint/family';
import type { ByteRange, Scratch } from './blobs';
import { storedBytes } from './placement';

const ROLES = ['gate', 'up', 'down'] as const;
/** A block is the scale byte, then the codes of one group of weights. */
const CODE_BYTES = MXFP4_GROUP / 2;
const BLOCK_BYTES = 1 + CODE_BYTES;
/** What a GPU asks of a matrix's offset, and what always fits where the released order did. */
const ALIGNMENTS = [256, 64];

function blockCount({ rows, columns }: ExpertMatrix): number {
  return (rows * columns) / MXFP4_GROUP;
}

function layOut(released: ExpertLayout, alignment: number): [ExpertLayout, number] {
  const layout = { ...released };
  let end = 0;
  for (const role of ROLES) {
    const { rows, columns } = released[role];
    const offset = Math.ceil(end / alignment) * alignment;
    layout[role] = { encoding: 'mxfp4-blocks', rows, columns, offset };
    end = offset + blockCount(released[role]) * BLOCK_BYTES;
  }
  return [layout, end];
}

/** Experts in `mxfp4` get `mxfp4-blocks`, in blobs of the same length. Others stay as they are. */
export function inBlocks(experts: ExpertLayout | undefined): ExpertLayout | undefined {
  if (experts?.gate.encoding !== 'mxfp4') return experts;
  const ends = ROLES.map((role) => experts[role].scaleOffset! + blockCount(experts[role]));
  const room = storedBytes(Math.max(...ends));
  const layouts = ALIGNMENTS.map((alignment) => layOut(experts, alignment));
  return layouts.find(([, end]) => end <= room)![0];
}

/** Takes a layer's experts from the released order of MXFP4 to blocks. */
export class Reordering {
  private constructor(
    private readonly released: ExpertLayout,
    private readonly stored: ExpertLayout,
  ) {}

  /** Undefined unless the blob is an expert, and is stored in another encoding than it comes in. */
  static of(blob: number, given?: ExpertLayout, stored?: ExpertLayout): Reordering | undefined {
    if (!given || !stored || given.gate.encoding === stored.gate.encoding) return undefined;
    return blob >= stored.firstBlob ? new Reordering(given, stored) : undefined;
  }

  /** The parts of a released expert that make up this part of the stored one. */
  sourcesOf([from, to]: ByteRange): ByteRange[] {
    return ROLES.flatMap((role) => {
      const stored = this.stored[role];
      const first = Math.max(0, Math.floor((from - stored.offset) / BLOCK_BYTES));
      const end = Math.min(blockCount(stored), Math.ceil((to - stored.offset) / BLOCK_BYTES));
      return first < end ? this.releasedParts(role, first, end) : [];
    });
  }

  async apply(released: Uint8Array, scratch: Scratch): Promise<Uint8Array> {
    const target = scratch.take('reordered', released.length).fill(0);
    for (const role of ROLES) {
      const { offset } = this.stored[role];
      const blocks = blockCount(this.stored[role]);
      const [codes, scales] = this.releasedParts(role, 0, blocks);
      await native().reorderMxfp4(
        released.subarray(...codes),
        released.subarray(...scales),
        target.subarray(offset, offset + blocks * BLOCK_BYTES),
      );
    }
    return target;
  }

  /** The codes and the scales of a run of blocks. */
  private releasedParts(
    role: (typeof ROLES)[number],
    first: number,
    end: number,
  ): [ByteRange, ByteRange] {
    const { offset, scaleOffset } = this.released[role];
    return [
      [offset + first * CODE_BYTES, offset + end * CODE_BYTES],
      [scaleOffset! + first, scaleOffset! + end],
    ];
  }
}
