/** Token ids as a bit each, from the lowest bit of the first word. */
export type TokenSet = Int32Array;

export function hasToken(set: TokenSet, id: number): boolean {
  return ((set[id >> 5] ?? 0) & (1 << id)) !== 0;
}

export function setToken(set: TokenSet, id: number, member: boolean): void {
  set[id >> 5] = member ? set[id >> 5]! | (1 << id) : set[id >> 5]! & ~(1 << id);
}

export function* tokensIn(set: TokenSet): Generator<number> {
  for (let word = 0; word < set.length; word++) {
    for (let bits = set[word]!; bits !== 0; bits &= bits - 1) {
      yield word * 32 + 31 - Math.clz32(bits & -bits);
    }
  }
}

export function tokenSet(vocabulary: number, isMember: (id: number) => boolean): TokenSet {
  const set = new Int32Array(Math.ceil(vocabulary / 32));
  for (let id = 0; id < vocabulary; id++) setToken(set, id, isMember(id));
  return set;
}

export function tokenSetOf(ids: readonly number[]): TokenSet {
  const highest = ids.reduce((most, id) => Math.max(most, id), 0);
  const set = new Int32Array((highest >> 5) + 1);
  for (const id of ids) setToken(set, id, true);
  return set;
}

/** What may come after some tokens. */
export type Continuation =
  { kind: 'some'; allowed: TokenSet } | { kind: 'forced'; id: number } | { kind: 'complete' };
