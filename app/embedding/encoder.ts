import { closeSync, openSync } from 'node:fs';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { Graph } from './onnx';
import { WORD_TABLE, type EncoderSpec } from './spec';
import { readFloats } from './weights';

/** One of BERT's layers, from one text's rows to as many rows. A text has no neighbours, so no padding. */
function openLayer(file: number, spec: EncoderSpec, layer: number): Promise<InferenceSession> {
  const { width, heads, tensors } = spec;
  const graph = new Graph();
  const weights = (name: string): string[] =>
    [tensors[`${name}.weight`]!, tensors[`${name}.bias`]!].map((tensor) =>
      graph.constant(readFloats(file, tensor), tensor.shape),
    );
  const shaped = (rows: string, ...shape: number[]): string =>
    graph.apply('Reshape', [
      rows,
      graph.constant(BigInt64Array.from(shape, BigInt), [shape.length]),
    ]);
  const turned = (rows: string, ...ints: number[]): string =>
    graph.apply('Transpose', [rows], { perm: { ints } });
  const dense = (rows: string, name: string): string =>
    graph.apply('Gemm', [rows, ...weights(name)], { transB: { i: 1 } });
  const norm = (rows: string, name: string): string =>
    graph.apply('LayerNormalization', [rows, ...weights(name)], { epsilon: { f: spec.epsilon } });
  const added = (rows: string, update: string, at: string): string =>
    norm(graph.apply('Add', [rows, dense(update, `${at}.dense`)]), `${at}.LayerNorm`);
  const scale = graph.constant(Float32Array.of(Math.sqrt(heads / width)), []);

  function attention(rows: string, at: string): string {
    const byHead = (part: string): string =>
      shaped(dense(rows, `${at}.${part}`), -1, heads, width / heads);
    const queries = turned(graph.apply('Mul', [byHead('query'), scale]), 1, 0, 2);
    const scores = graph.apply('MatMul', [queries, turned(byHead('key'), 1, 2, 0)]);
    const shares = graph.apply('Softmax', [scores]);
    const mixed = graph.apply('MatMul', [shares, turned(byHead('value'), 1, 0, 2)]);
    return shaped(turned(mixed, 1, 0, 2), -1, width);
  }

  const at = `encoder.layer.${layer}`;
  const input = layer === 0 ? norm(graph.input, 'embeddings.LayerNorm') : graph.input;
  const rows = added(input, attention(input, `${at}.attention.self`), `${at}.attention.output`);
  const inner = graph.apply('Gelu', [dense(rows, `${at}.intermediate.dense`)]);
  return InferenceSession.create(graph.encode(added(rows, inner, `${at}.output`)), {
    externalData: graph.matrices,
    // It finds nothing to gain in this graph, and takes a second to look.
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 3,
  });
}

export interface Encoder {
  /** What the first layer takes: a row for each token. */
  rowsOf(ids: number[]): Float32Array;
  runLayer(layer: number, rows: Float32Array): Promise<Float32Array>;
  close(): Promise<void>;
}

/**
 * Runs a safetensors file in ONNX Runtime. The table of words is nine tenths of a multilingual
 * model, so it stays on the disk and only a text's own rows are read.
 */
export async function openEncoder(
  path: string,
  spec: EncoderSpec,
  threads: number,
): Promise<Encoder> {
  const { width, tensors, firstPosition } = spec;
  env.wasm.numThreads = threads;
  const file = openSync(path, 'r');
  const layers: InferenceSession[] = [];
  while (layers.length < spec.layers) layers.push(await openLayer(file, spec, layers.length));
  const positions = readFloats(file, tensors['embeddings.position_embeddings.weight']!);
  const type = readFloats(file, tensors['embeddings.token_type_embeddings.weight']!, 0);
  return {
    rowsOf(ids) {
      const rows = new Float32Array(ids.length * width);
      for (const [at, id] of ids.entries()) {
        const position = positions.subarray((firstPosition + at) * width);
        const word = readFloats(file, tensors[WORD_TABLE]!, id);
        rows.set(
          word.map((value, column) => value + type[column]! + position[column]!),
          at * width,
        );
      }
      return rows;
    },
    async runLayer(layer, rows) {
      const input = new Tensor(rows, [rows.length / width, width]);
      return Object.values(await layers[layer]!.run({ input }))[0]!.data as Float32Array;
    },
    async close() {
      closeSync(file);
      for (const layer of layers) await layer.release();
    },
  };
}
