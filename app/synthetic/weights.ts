import type { Architecture } from '../addon';
import { range } from '../base/numbers';
import { FP8_BLOCK, MXFP4_GROUP, type ExpectedTensor } from '../checkpoint/family';

const QUANTILES = 2 ** 16;
/** The root mean square of MXFP4's sixteen values. */
const CODE_DEVIATION = Math.hypot(0.5, 1, 1.5, 2, 3, 4, 6) / Math.sqrt(8);
/** Of FP8 weights before their scale, so that the largest of a square come near the format's 448. */
const FP8_DEVIATION = 80;
const SCALE_BIAS = 127;

/** Turns uniform random bytes into part of a tensor, in place. `offset` is in bytes. */
export type Shaper = (bytes: Uint8Array, offset: number) => void;

/** The standard normal distribution at evenly spaced probabilities, by summing its density. */
function normalQuantiles(): Float32Array {
  const step = 1e-5;
  const quantiles = new Float32Array(QUANTILES);
  let [x, mass] = [0, 0];
  for (let rank = 0; rank < QUANTILES / 2; rank++) {
    for (; mass < (rank + 0.5) / QUANTILES; x += step) {
      mass += (step * Math.exp(-((x + step / 2) ** 2) / 2)) / Math.sqrt(2 * Math.PI);
    }
    quantiles.set([x, -x], 2 * rank);
  }
  return quantiles;
}

function distribution({ name, shape }: ExpectedTensor): [mean: number, deviation: number] {
  if (/norm.weight$|hc_\w+_scale$/.test(name)) return [1, 0.1];
  if (name.endsWith('A_log')) return [0, 0.3];
  // Most channels then remember for many tokens, and some forget at once.
  if (name.endsWith('dt_bias')) return [-3, 1];
  // Small enough to leave the routing near uniform.
  if (/correction_bias$|gate.bias$/.test(name)) return [0, 0.005];
  return [0, 1 / Math.sqrt(shape.at(-1)!)];
}

function bfloat16Shaper(values: Float32Array): Shaper {
  const table = Uint16Array.from(new Uint32Array(values.buffer), (bits) => (bits + 0x8000) >>> 16);
  return ({ buffer, byteOffset, length }) => {
    const weights = new Uint16Array(buffer, byteOffset, length / 2);
    for (let at = 0; at < weights.length; at++) weights[at] = table[weights[at]!]!;
  };
}

function float32Shaper(values: Float32Array, used: number): Shaper {
  const table = new Uint32Array(values.buffer);
  return ({ buffer, byteOffset, length }, offset) => {
    const weights = new Uint32Array(buffer, byteOffset, length / 4);
    for (let at = 0; at < weights.length; at++) {
      weights[at] = offset / 4 + at < used ? table[weights[at]! % QUANTILES]! : 0;
    }
  };
}

/** Scales are powers of two, so the two around the ideal one are mixed to give its variance. */
function scaleShaper(inputs: number, codeDeviation = CODE_DEVIATION): Shaper {
  const ideal = 1 / (codeDeviation * Math.sqrt(inputs));
  const exponent = Math.floor(Math.log2(ideal));
  const upperShare = ((ideal / 2 ** exponent) ** 2 - 1) / 3;
  const table = Uint8Array.from(
    { length: 256 },
    (_, byte) => SCALE_BIAS + exponent + Number(byte + 0.5 < upperShare * 256),
  );
  return byteShaper(table);
}

function byteShaper(table: Uint8Array): Shaper {
  return (bytes) => {
    for (let at = 0; at < bytes.length; at++) bytes[at] = table[bytes[at]!]!;
  };
}

/** A byte's top bit is the sign, and the rest choose among evenly likely magnitudes. */
function fp8Shaper(quantiles: Float32Array): Shaper {
  const codes = range(128).map((rank) => {
    const size = FP8_DEVIATION * quantiles[(rank + 0.5) * (QUANTILES / 128)]!;
    const exponent = Math.floor(Math.log2(size));
    return 8 * (exponent + 6) + Math.round(8 * size * 2 ** -exponent);
  });
  return byteShaper(Uint8Array.from([...codes, ...codes.map((code) => 128 + code)]));
}

/** Each of a token's experts is drawn from a share of its own, so that none comes twice. */
function routeShaper({ experts, chosenExperts }: Architecture): Shaper {
  const share = Math.floor(experts / chosenExperts);
  return ({ buffer, byteOffset, length }, offset) => {
    const words = new Uint32Array(buffer, byteOffset, length / 4);
    for (let at = 0; at < words.length; at += 2) {
      const rank = (offset / 8 + at / 2) % chosenExperts;
      words.set([rank * share + (words[at]! % share), 0], at);
    }
  };
}

/** Gives matrices a deviation of 1/sqrt(inputs), and other tensors values that a model could have. */
export function createShapers(model?: Architecture): (tensor: ExpectedTensor) => Shaper {
  const quantiles = normalQuantiles();
  const create = (tensor: ExpectedTensor): Shaper => {
    const { name, dtype, shape } = tensor;
    if (name.endsWith('weight_packed') || dtype === 'I8') return () => {};
    if (/weight_scale$|\.experts\..*scale$/.test(name)) return scaleShaper(shape[1]! * MXFP4_GROUP);
    if (dtype === 'F8_E8M0') return scaleShaper(shape[1]! * FP8_BLOCK, FP8_DEVIATION);
    if (dtype === 'F8_E4M3') return fp8Shaper(quantiles);
    if (dtype === 'I64') return routeShaper(model!);
    const [mean, deviation] = distribution(tensor);
    const values = quantiles.map((quantile) => mean + deviation * quantile);
    if (dtype === 'BF16') return bfloat16Shaper(values);
    const padded = model?.family === 'kimi-k3' && name.endsWith('A_log');
    return float32Shaper(values, padded ? model.kdaHeads : Infinity);
  };
  const byKind = new Map<string, Shaper>();
  return (tensor) => {
    const kind = tensor.name.replace(/\.\d+\./g, '.');
    if (!byKind.has(kind)) byKind.set(kind, create(tensor));
    return byKind.get(kind)!;
  };
}
