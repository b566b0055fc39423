import { createHash } from 'node:crypto';
import { device, trunk, type Numerics } from '../../protocol/gpu';
import { native } from '../../addon';

/** States can stand in for one another only if all of this is the same. */
export function stateIdentity(revision: string, numerics: Numerics): string {
  const weights = numerics.trunk === 'exact' ? revision : `${revision}/${numerics.trunk}`;
  return `${weights}/${numerics.device}/${native().numericsVersion}`;
}

export function stateIdentities(revision: string): string[] {
  return device.options.flatMap((device) =>
    trunk.options.map((trunk) => stateIdentity(revision, { device, trunk })),
  );
}

/** A key for each of the ascending lengths, in one pass over the tokens. */
export function prefixKeys(
  identity: string,
  tokens: readonly number[],
  lengths: readonly number[],
): string[] {
  const ids = Int32Array.from(tokens);
  const hash = createHash('sha256').update(`${identity}\n`);
  return lengths.map((length, index) =>
    hash
      .update(ids.subarray(lengths[index - 1] ?? 0, length))
      .copy()
      .digest('hex'),
  );
}
