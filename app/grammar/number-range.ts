import { either, repeat, sequence, type Expression } from './ebnf';

export interface Bound {
  value: number;
  exclusive: boolean;
}

/** A bounded number is written without an exponent, and with at most this many decimals. */
const DECIMALS = 9;
/** The largest that `toFixed` writes out. */
const LARGEST = 9.99e20;

/** The numbers within all the bounds. */
export function numberRange(
  type: 'integer' | 'number',
  lower: readonly Bound[],
  upper: readonly Bound[],
): Expression {
  if (lower.length + upper.length === 0) return type;
  const decimals = type === 'integer' ? 0 : DECIMALS;
  const lowest = { value: -LARGEST, exclusive: false };
  const highest = { value: LARGEST, exclusive: false };
  const low = [lowest, ...lower].map((bound) => scaled(bound, 1, decimals)).reduce(larger);
  const high = -[highest, ...upper].map((bound) => -scaled(bound, -1, decimals)).reduce(larger);
  return either([
    magnitudes(larger(low, 0n), high, decimals),
    sequence(['"-"', magnitudes(larger(-high, 1n), -low, decimals)]),
  ]);
}

const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** The nearest value inside a bound, in units of the last decimal. */
function scaled({ value, exclusive }: Bound, inward: 1 | -1, decimals: number): bigint {
  if (Math.abs(value) > LARGEST) return BigInt(Math.sign(value) * 1e21) * 10n ** BigInt(decimals);
  const rounded = value.toFixed(decimals);
  const margin = (Number(rounded) - value) * inward;
  const outside = margin < 0 || (margin === 0 && exclusive);
  return BigInt(rounded.replace('.', '')) + BigInt(outside ? inward : 0);
}

function magnitudes(low: bigint, high: bigint, decimals: number): Expression {
  if (low > high) return null;
  const [from, to] = [low, high].map((value) => String(value).padStart(decimals + 1, '0'));
  const choices: Expression[] = [];
  for (let length = from!.length; length <= to!.length; length++) {
    const first = length === from!.length ? from! : '1'.padEnd(length, '0');
    const last = length === to!.length ? to! : '9'.repeat(length);
    choices.push(digitsBetween(first, last, decimals));
  }
  return either(choices);
}

/** `low` and `high` are the last digits of two numbers, and equally many. */
function digitsBetween(low: string, high: string, decimals: number): Expression {
  const { length } = low;
  if (length === 0) return '""';
  const [zeros, nines] = ['0'.repeat(length - 1), '9'.repeat(length - 1)];
  const [first, last] = [Number(low[0]), Number(high[0])];
  const starting = (digit: number, from: string, to: string): Expression =>
    sequence([`"${digit}"`, digitsBetween(from, to, decimals)]);
  // After a first digit in this span, any digits will do.
  const freeFrom = low.endsWith(zeros) ? first : first + 1;
  const freeTo = high.endsWith(nines) ? last : last - 1;
  const digits = either([
    freeFrom > first ? starting(first, low.slice(1), first < last ? nines : high.slice(1)) : null,
    freeFrom <= freeTo
      ? sequence([`[${freeFrom}-${freeTo}]`, anyDigits(length - 1, decimals)])
      : null,
    freeTo < last && last >= freeFrom ? starting(last, zeros, high.slice(1)) : null,
  ]);
  const mayEnd = length <= decimals && /^0+$/.test(low);
  return either([sequence([length === decimals ? '"."' : '""', digits]), mayEnd ? '""' : null]);
}

function anyDigits(count: number, decimals: number): Expression {
  if (count < decimals) return repeat('[0-9]', 0, count);
  const fraction = sequence(['"."', repeat('[0-9]', 1, decimals)]);
  return sequence([repeat('[0-9]', count - decimals, count - decimals), repeat(fraction, 0, 1)]);
}
