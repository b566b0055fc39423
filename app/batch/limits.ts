import prettyBytes from 'pretty-bytes';

export const MAX_REQUESTS = 50_000;
export const MAX_JOB_BYTES = 200_000_000;

export function checkRequestCount(count: number, path: string): void {
  if (count <= MAX_REQUESTS) return;
  const limit = MAX_REQUESTS.toLocaleString('en');
  throw new Error(`${path} makes more than ${limit} requests, the most for a job. Split it.`);
}

export function checkJobBytes(bytes: number, what: string): void {
  if (bytes <= MAX_JOB_BYTES) return;
  throw new Error(`${what} is over ${prettyBytes(MAX_JOB_BYTES)}, the most for a job. Split it.`);
}
