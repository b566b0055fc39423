/**
 * Decides how long a saved state stays. Conversations' states stay until newer ones push them out.
 * A job's stay until it is done with them. Parked ones belong to a request of this process alone.
 */
export type Owner = 'conversations' | 'parked' | { job: string };

export function isJob(owner: Owner): owner is { job: string } {
  return typeof owner === 'object';
}

/** As the database has it. */
export function ownerName(owner: Owner): string {
  return isJob(owner) ? `job ${owner.job}` : owner;
}
