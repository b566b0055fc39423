import { sumBy } from '../base/numbers';
import { familyOf } from '../checkpoint/families';
import type { LayerEntry, Manifest } from './manifest';
import { copyLayers, type MoveHelp } from './move';
import type { Store } from './store';
import type { Work } from './work';

/** How many layers have their experts in MXFP4's released order. None while it is installing. */
export function layersToRewrite({ model, layers, install }: Manifest): number {
  if (install || familyOf(model).expertEncoding !== 'mxfp4') return 0;
  return model.weights.moeLayers - layers.filter((layer) => layer!.inBlocks).length;
}

/** Bytes written, and bytes to write in all. */
export function rewriteProgress({ layers, rewriting = [], copies }: Manifest): [number, number] {
  const size = (layer: LayerEntry): number => layer.contentBytes * copies;
  const all = rewriting.map((index) => layers[index]!);
  return [
    sumBy(
      all.filter(({ inBlocks }) => inBlocks),
      size,
    ),
    sumBy(all, size),
  ];
}

/** Commits the layers to rewrite as the goal. Until a layer's turn, it is read as it was. */
export async function beginRewrite(store: Store): Promise<void> {
  if (store.manifest.rewriting || layersToRewrite(store.manifest) === 0) return;
  store.requirePresent(store.neededDrives);
  const rewriting: number[] = [];
  for (const layer of store.manifest.layers.keys()) {
    if ((await store.table(layer)).experts?.gate.encoding === 'mxfp4') rewriting.push(layer);
  }
  await store.commit({ rewriting });
}

/** The layers that have been rewritten stay so: a model works with any mixture. */
export async function endRewrite(store: Store): Promise<void> {
  if (store.manifest.rewriting) await store.commit({ rewriting: undefined });
}

/** Stores the experts as blocks, layer by layer. Safe to kill at any moment. */
export async function rewriteLayers(store: Store, help: MoveHelp, work: Work): Promise<void> {
  const { layers, rewriting = [] } = store.manifest;
  work.reach(...rewriteProgress(store.manifest));
  const due = rewriting.filter((index) => !layers[index]!.inBlocks);
  await copyLayers(store, { layers: due, reorder: true }, help, work);
  await endRewrite(store);
}
