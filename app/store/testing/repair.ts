import type { Checkpoint } from '../../checkpoint/checkpoint';
import { unwatched } from '../../models/testing/install';
import { Repair } from '../repair';
import type { Store } from '../store';
import { findDamage } from '../verify';

const noSource = () => Promise.reject(new Error('The source is out of reach.'));

export async function repair(store: Store, checkpoint?: Checkpoint) {
  const openCheckpoint = checkpoint ? async () => checkpoint : noSource;
  const mending = new Repair(store, await findDamage(store, unwatched), unwatched);
  await mending.fromCopies();
  await mending.fromSource(openCheckpoint);
  return mending.report;
}
