import { range } from '../../base/numbers';

export type Vector = number[];

export const dot = (a: Vector, b: Vector) => a.reduce((sum, x, i) => sum + x * b[i], 0);
export const add = (a: Vector, b: Vector) => a.map((x, i) => x + b[i]);
export const scale = (a: Vector, factor: number) => a.map((x) => x * factor);
export const times = (rows: Vector[], x: Vector) => rows.map((row) => dot(row, x));
export const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));
export const split = (a: Vector, width: number) =>
  range(a.length / width).map((i) => a.slice(i * width, (i + 1) * width));
export const blend = (vectors: Vector[], weights: Vector) =>
  vectors.map((v, i) => scale(v, weights[i])).reduce(add);

export function softmax(scores: Vector) {
  const largest = Math.max(...scores);
  const powers = scores.map((score) => Math.exp(score - largest));
  return scale(powers, 1 / powers.reduce((a, b) => a + b));
}
