/** As many as Node's pool has threads, so that reads, packing, checksums and writes overlap. */
export const WORKERS = 4;

/** Works through `items` a few at a time. After a failure it starts no more, and lets the rest end. */
export async function inParallel<Item>(
  items: readonly Item[],
  work: (item: Item, worker: number) => Promise<void>,
  workers = WORKERS,
): Promise<void> {
  const failures: unknown[] = [];
  let next = 0;
  async function run(worker: number): Promise<void> {
    while (next < items.length && failures.length === 0) {
      await work(items[next++]!, worker).catch((error: unknown) => failures.push(error));
    }
  }
  await Promise.all(Array.from({ length: workers }, (_, worker) => run(worker)));
  if (failures.length > 0) throw failures[0];
}
