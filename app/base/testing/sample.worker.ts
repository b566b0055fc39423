import { threadId } from 'node:worker_threads';

export const whichThread = () => threadId;

export function fail(message: string) {
  throw new Error(message);
}

export function spin() {
  for (;;);
}

export function hoard() {
  for (const kept = []; ;) kept.push(new Array(1000).fill(0));
}
