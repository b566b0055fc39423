import { readFileSync } from 'node:fs';

/** A small file's tensors by name, each with its header entry and a copy of its bytes. */
export function readTensors(path: string) {
  const file = readFileSync(path);
  const start = 8 + Number(file.readBigUInt64LE());
  const header = JSON.parse(file.toString('utf8', 8, start));
  delete header.__metadata__;
  return Object.fromEntries(
    Object.entries<{ dtype: string; shape: number[]; data_offsets: number[] }>(header).map(
      ([name, entry]) => {
        const [begin, end] = entry.data_offsets.map((offset) => start + offset);
        return [name, { ...entry, buffer: new Uint8Array(file.subarray(begin, end)).buffer }];
      },
    ),
  );
}

type Tensor = ReturnType<typeof readTensors>[string];

export function floatsOf({ dtype, buffer }: Tensor): number[] {
  if (dtype === 'I64') return [...new BigInt64Array(buffer)].map(Number);
  if (dtype === 'F32') return [...new Float32Array(buffer)];
  return [
    ...new Float32Array(Uint32Array.from(new Uint16Array(buffer), (bits) => bits << 16).buffer),
  ];
}

export function fp8Of({ buffer, shape: [, columns] }: Tensor, scales: Tensor): number[] {
  const exponents = new Uint8Array(scales.buffer);
  return Array.from(new Uint8Array(buffer), (byte, at) => {
    const square = (Math.floor(at / columns) >> 7) * scales.shape[1] + ((at % columns) >> 7);
    const [exponent, fraction] = [(byte >> 3) % 16, byte % 8];
    const size = exponent === 0 ? fraction * 2 ** -9 : (1 + fraction / 8) * 2 ** (exponent - 7);
    return (byte < 128 ? size : -size) * 2 ** (exponents[square] - 127);
  });
}

export function mxfp4Of(packed: Tensor, scales: Tensor): number[] {
  const magnitudes = [0, 0.5, 1, 1.5, 2, 3, 4, 6];
  const [bytes, exponents] = [new Uint8Array(packed.buffer), new Uint8Array(scales.buffer)];
  return Array.from({ length: 2 * bytes.length }, (_, at) => {
    const code = at % 2 ? bytes[at >> 1] >> 4 : bytes[at >> 1] % 16;
    return (code < 8 ? 1 : -1) * magnitudes[code % 8] * 2 ** (exponents[at >> 5] - 127);
  });
}
