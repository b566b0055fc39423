export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function sumBy<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** `least` wins if the bounds cross. */
export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

export function commonLength(first: readonly number[], second: readonly number[]): number {
  const most = Math.min(first.length, second.length);
  let length = 0;
  while (length < most && first[length] === second[length]) length++;
  return length;
}

export function nowSeconds(): number {
  return performance.now() / 1000;
}
