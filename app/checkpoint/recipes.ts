import { range } from '../base/numbers';
import type { ExpertLayout, ExpertMatrix, Panel, TrunkTensor } from '../addon';
import { FP8_BLOCK, type ExpectedTensor, type ModelConfig, type Split } from './family';
import type { ShardTensor } from './safetensors';
import { expertParts, expertsIn, trunkTensors } from './tensors';

const MAX_PANEL_BYTES = 16 * 2 ** 20;
/** Divides evenly into the kernels' tiles of rows. */
const PANEL_ROW_STEP = 48;
const MAX_EXPERT_BYTES = 256 * 2 ** 20;
const CACHE_LINE = 64;
/** These are looked up a row at a time, so they are never packed. */
const READ_BY_ROW = ['embed_tokens.weight', 'markov_head.markov_w1.weight'];

const FLOATS = { F32: 'f32', F16: 'f16', BF16: 'bf16' } as const;
const ELEMENT_BYTES = { f32: 4, f16: 2, bf16: 2, mxfp4: 1, fp8: 1, i64: 8, scales: 1 };
/** For each type that a family expects, the types that are accepted and what each then holds. */
const ACCEPTED: Record<ExpectedTensor['dtype'], Record<string, keyof typeof ELEMENT_BYTES>> = {
  F32: FLOATS,
  BF16: FLOATS,
  U8: { U8: 'mxfp4' },
  I8: { I8: 'mxfp4' },
  I64: { I64: 'i64' },
  F8_E4M3: { F8_E4M3: 'fp8' },
  F8_E8M0: { F8_E8M0: 'scales' },
};

/** Bytes of a shard, and where in a blob they go. */
export interface Span {
  shard: string;
  offset: number;
  bytes: number;
  at: number;
}

/** How one blob is made from the checkpoint. */
export interface BlobRecipe {
  bytes: number;
  spans: Span[];
  /** The spans give blocks of this shape, each of which is stored transposed. */
  transpose?: { rows: number; columns: number; elementBytes: number };
  /** Set on BF16 rows that are packed if they pack well. */
  packColumns?: number;
}

/** Panels are marked with their plain encoding until they have been packed. */
export interface LayerRecipe {
  tensors: Record<string, TrunkTensor>;
  experts?: ExpertLayout;
  blobs: BlobRecipe[];
}

type FindTensor = (name: string) => ShardTensor;

interface Located extends ShardTensor {
  encoding: keyof typeof ELEMENT_BYTES;
}

/** A trunk matrix as it is stored: equal groups of rows, which lie `stride` apart in the shard. */
interface RowGroups {
  tensor: Located;
  columns: number;
  groups: number;
  groupRows: number;
  start: number;
  stride: number;
  transpose?: BlobRecipe['transpose'];
}

function hasShape(expected: ExpectedTensor, shape: number[]): boolean {
  if (expected.leastLength !== undefined && shape.length === 1) {
    return shape[0]! >= expected.leastLength;
  }
  return shape.length === expected.shape.length && shape.every((n, at) => n === expected.shape[at]);
}

function locate(expected: ExpectedTensor, find: FindTensor): Located {
  const found = find(expected.name);
  const wrong = (fact: string, wanted: string | number): Error =>
    new Error(`The tensor ${expected.name} in ${found.shard} has ${fact}; expected ${wanted}.`);

  const types = ACCEPTED[expected.dtype];
  if (!Object.hasOwn(types, found.dtype)) {
    throw wrong(`type ${found.dtype}`, Object.keys(types).join(' or '));
  }
  if (!hasShape(expected, found.shape)) {
    throw wrong(`shape [${found.shape.join(', ')}]`, `[${expected.shape.join(', ')}]`);
  }
  const encoding = types[found.dtype]!;
  const bytes = found.shape.reduce((product, size) => product * size, ELEMENT_BYTES[encoding]);
  if (found.bytes !== bytes) throw wrong(`${found.bytes} bytes`, bytes);
  // Not spread, which is slow for Kimi K3's half a million tensors.
  const { shard, dtype, shape, offset } = found;
  return { shard, dtype, shape, offset, bytes, encoding };
}

/** Adds bytes of `tensor` to a blob, joined to the last span if they follow it in the shard. */
function append(blob: BlobRecipe, tensor: ShardTensor, start: number, bytes: number): void {
  const offset = tensor.offset + start;
  const last = blob.spans.at(-1);
  const follows = last?.shard === tensor.shard && last.offset + last.bytes === offset;
  if (follows && last.at + last.bytes === blob.bytes) last.bytes += bytes;
  else blob.spans.push({ shard: tensor.shard, offset, bytes, at: blob.bytes });
  blob.bytes += bytes;
}

function plainRows(tensor: Located): RowGroups {
  const columns = tensor.shape.at(-1)!;
  const stride = columns * ELEMENT_BYTES[tensor.encoding];
  return { tensor, columns, groups: tensor.bytes / stride, groupRows: 1, start: 0, stride };
}

function splitRows(tensor: Located, { groups, parts }: Split): [string, RowGroups][] {
  const columns = tensor.shape.at(-1)!;
  const elementBytes = ELEMENT_BYTES[tensor.encoding];
  let rowsBefore = 0;
  return parts.map(({ name, rows, transposed }) => {
    const start = rowsBefore * columns * elementBytes;
    rowsBefore += rows;
    const stored = transposed
      ? { columns: rows, groupRows: columns, transpose: { rows, columns, elementBytes } }
      : { columns, groupRows: rows };
    return [name, { tensor, groups, start, stride: tensor.bytes / groups, ...stored }];
  });
}

function cutIntoPanels(name: string, matrix: RowGroups, blobs: BlobRecipe[]): TrunkTensor {
  const { tensor, columns, groups, groupRows, start, stride, transpose } = matrix;
  const encoding = tensor.encoding as Panel['encoding'];
  const groupBytes = groupRows * columns * ELEMENT_BYTES[tensor.encoding];
  const fitting = Math.max(1, Math.floor(MAX_PANEL_BYTES / groupBytes));
  const perPanel = fitting - (fitting % PANEL_ROW_STEP) || fitting;
  const isMatrix = tensor.shape.length === 2 && groups * groupRows > 1;
  const packs = encoding === 'bf16' && isMatrix && !READ_BY_ROW.includes(name);

  const panels = range(Math.ceil(groups / perPanel)).map((panel) => {
    const first = panel * perPanel;
    const count = Math.min(perPanel, groups - first);
    const blob: BlobRecipe = { bytes: 0, spans: [], transpose };
    if (packs) blob.packColumns = columns;
    if (stride === groupBytes) append(blob, tensor, first * stride, count * stride);
    else
      for (const n of range(count)) append(blob, tensor, start + (first + n) * stride, groupBytes);
    return { blob: blobs.push(blob) - 1, rows: count * groupRows, encoding };
  });
  return { columns, panels };
}

/** A panel is whole rows of blocks, followed by their scales. */
function cutFp8IntoPanels(weights: Located, scales: Located, blobs: BlobRecipe[]): TrunkTensor {
  const [allRows, columns] = weights.shape as [number, number];
  const scalesBefore = (row: number): number => Math.ceil(row / FP8_BLOCK) * scales.shape[1]!;
  const perPanel = FP8_BLOCK * Math.max(1, Math.floor(MAX_PANEL_BYTES / (FP8_BLOCK * columns)));
  const panels = range(Math.ceil(allRows / perPanel)).map((panel): Panel => {
    const first = panel * perPanel;
    const rows = Math.min(perPanel, allRows - first);
    const blob: BlobRecipe = { bytes: 0, spans: [] };
    append(blob, weights, first * columns, rows * columns);
    append(blob, scales, scalesBefore(first), scalesBefore(rows));
    return { blob: blobs.push(blob) - 1, rows, encoding: 'fp8' };
  });
  return { columns, panels };
}

type ExpertMatrices = Pick<ExpertLayout, 'gate' | 'up' | 'down'>;

function expertRecipe(
  config: ModelConfig,
  layer: number,
  expert: number,
  find: FindTensor,
): { blob: BlobRecipe; matrices: ExpertMatrices } {
  const blob: BlobRecipe = { bytes: 0, spans: [] };
  const matrices = {} as ExpertMatrices;
  for (const part of expertParts(config, layer, expert)) {
    const { rows, columns } = part;
    const place = (tensor: Located): number => {
      const { stride } = plainRows(tensor);
      const at = (blob.bytes = Math.ceil(blob.bytes / CACHE_LINE) * CACHE_LINE);
      append(blob, tensor, part.firstRow * stride, rows * stride);
      return at;
    };
    const weights = locate(part.weights, find);
    const matrix: ExpertMatrix = {
      encoding: weights.encoding as ExpertMatrix['encoding'],
      rows,
      columns,
      offset: place(weights),
    };
    if (part.scales) matrix.scaleOffset = place(locate(part.scales, find));
    matrices[part.role] = matrix;
  }
  if (blob.bytes > MAX_EXPERT_BYTES) {
    throw new Error(`An expert has ${blob.bytes} bytes, past the limit of ${MAX_EXPERT_BYTES}.`);
  }
  return { blob, matrices };
}

function addExperts(
  config: ModelConfig,
  layer: number,
  find: FindTensor,
  recipe: LayerRecipe,
): void {
  const experts = expertsIn(config, layer).map((id) => expertRecipe(config, layer, id, find));
  if (experts.length === 0) return;
  const { matrices } = experts[0]!;
  const layout = JSON.stringify(matrices);
  const odd = experts.findIndex((expert) => JSON.stringify(expert.matrices) !== layout);
  if (odd >= 0) {
    const { shard } = experts[odd]!.blob.spans[0]!;
    throw new Error(`Expert ${odd} of layer ${layer}, in ${shard}, has other types than expert 0.`);
  }
  recipe.experts = { firstBlob: recipe.blobs.length, count: experts.length, ...matrices };
  recipe.blobs.push(...experts.map(({ blob }) => blob));
}

/** Checks each of these tensors, and says how they become panels. */
export function trunkRecipe(tensors: Map<string, ExpectedTensor>, find: FindTensor): LayerRecipe {
  const recipe: LayerRecipe = { tensors: {}, blobs: [] };
  for (const [name, expected] of tensors) {
    const tensor = locate(expected, find);
    if (expected.scales) {
      recipe.tensors[name] = cutFp8IntoPanels(tensor, locate(expected.scales, find), recipe.blobs);
      continue;
    }
    const matrices: [string, RowGroups][] = expected.split
      ? splitRows(tensor, expected.split)
      : [[name, plainRows(tensor)]];
    for (const [storedName, matrix] of matrices) {
      recipe.tensors[storedName] = cutIntoPanels(storedName, matrix, recipe.blobs);
    }
  }
  return recipe;
}

/** Checks each of a layer's tensors, and says how they become blobs. */
export function layerRecipe(config: ModelConfig, layer: number, find: FindTensor): LayerRecipe {
  const recipe = trunkRecipe(trunkTensors(config, layer), find);
  addExperts(config, layer, find, recipe);
  return recipe;
}
