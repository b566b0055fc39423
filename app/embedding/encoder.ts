import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { Graph } from './onnx';
import { WORD_TABLE, type EncoderSpec } from './spec';
import { readFloats } from './weights';

/** BERT's layers, from one text's rows to as many rows. A text has no neighbours, so no padding. */
function layersGraph(file: number, spec: EncoderSpec): Uint8Array {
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

  let rows = norm(graph.input, 'embeddings.LayerNorm');
  for (let layer = 0; layer < spec.layers; layer++) {
    const at = `encoder.layer.${layer}`;
    rows = added(rows, attention(rows, `${at}.attention.self`), `${at}.attention.output`);
    const inner = graph.apply('Gelu', [dense(rows, `${at}.intermediate.dense`)]);
    rows = added(rows, inner, `${at}.output`);
  }
  return graph.encode(rows);
}

export interface Encoder {
  /** The vector has the length 1. */
  encode(ids: number[]): Promise<Float32Array>;
  close(): Promise<void>;
}

/**
 * Runs the open safetensors `file` in ONNX Runtime. The table of words is nine tenths of a
 * multilingual model, so it stays on the disk and only a text's own rows are read.
 */
export async function openEncoder(
  file: number,
  spec: EncoderSpec,
  threads: number,
): Promise<Encoder> {
  const { width, tensors, firstPosition, pooling } = spec;
  env.wasm.numThreads = threads;
  const session = await InferenceSession.create(layersGraph(file, spec), { logSeverityLevel: 3 });
  const positions = readFloats(file, tensors['embeddings.position_embeddings.weight']!);
  const type = readFloats(file, tensors['embeddings.token_type_embeddings.weight']!, 0);
  return {
    async encode(ids) {
      const rows = new Float32Array(ids.length * width);
      for (const [at, id] of ids.entries()) {
        const position = positions.subarray((firstPosition + at) * width);
        const word = readFloats(file, tensors[WORD_TABLE]!, id);
        rows.set(
          word.map((value, column) => value + type[column]! + position[column]!),
          at * width,
        );
      }
      const outputs = await session.run({ input: new Tensor(rows, [ids.length, width]) });
      const states = Object.values(outputs)[0]!.data as Float32Array;
      const pooled = new Float32Array(width);
      const end = pooling === 'first' ? width : states.length;
      for (let at = 0; at < end; at++) pooled[at % width]! += states[at]!;
      const length = Math.hypot(...pooled);
      return pooled.map((value) => value / length);
    },
    close: () => session.release(),
  };
}
