import { readSync } from 'node:fs';
import type { ShardTensor } from '../checkpoint/safetensors';
import { BYTES_OF_TYPE } from './spec';

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  return bits >> 15 ? -size : size;
}

/** A whole tensor of an open safetensors file, or one row of a matrix. */
export function readFloats(file: number, tensor: ShardTensor, row?: number): Float32Array {
  const { dtype, shape, offset } = tensor;
  if (row !== undefined && row >= shape[0]!) {
    throw new Error(`The embedding model's tokenizer gave the id ${row}, which its weights lack.`);
  }
  const bytes = new Uint8Array(
    row === undefined ? tensor.bytes : shape[1]! * BYTES_OF_TYPE[dtype]!,
  );
  const count = readSync(file, bytes, 0, bytes.length, offset + (row ?? 0) * bytes.length);
  if (count < bytes.length) throw new Error(`The embedding model's ${tensor.shard} is cut short.`);
  if (dtype === 'F32') return new Float32Array(bytes.buffer);
  const halves = new Uint16Array(bytes.buffer);
  if (dtype === 'F16') return new Float32Array(halves).map(fromHalf);
  const words = new Uint32Array(halves);
  for (let at = 0; at < words.length; at++) words[at]! <<= 16;
  return new Float32Array(words.buffer);
}
