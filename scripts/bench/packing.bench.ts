// Packs and unpacks every BF16 matrix of one small safetensors file, which CHECKPOINT names.
import { expect, test } from '@playwright/test';
import { native } from '../../app/addon';
import { readTensors } from '../../app/synthetic/testing/safetensors';

test('bits a weight, and the round trip', async () => {
  if (!process.env.CHECKPOINT) throw new Error('Set CHECKPOINT to a safetensors file.');
  const totals = { matrices: 0, leftPlain: 0, weights: 0, bytes: 0 };
  for (const { dtype, shape, buffer } of Object.values(readTensors(process.env.CHECKPOINT))) {
    if (dtype !== 'BF16' || shape.length !== 2) continue;
    const source = Buffer.from(buffer);
    const [packed, restored] = [Buffer.alloc(source.length), Buffer.alloc(source.length)];
    const bytes = await native().packPanel(source, shape[1], packed);
    if (bytes === null) totals.leftPlain++;
    else {
      await native().unpackPanel(packed.subarray(0, bytes), shape[1], restored);
      expect(restored.equals(source)).toBe(true);
    }
    totals.matrices++;
    totals.weights += source.length / 2;
    totals.bytes += bytes ?? source.length;
  }
  console.log(totals, `${((8 * totals.bytes) / totals.weights).toFixed(3)} bits a weight`);
});
