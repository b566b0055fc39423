import { threadId } from 'node:worker_threads';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OverLimit, TaskThread } from './task-thread';

const thread = new TaskThread('sample', { seconds: 100, heapMegabytes: 32 });

test('tasks share one other thread, which outlives their errors', async () => {
  const other = await thread.run('whichThread');
  expect(other).not.toBe(threadId);
  await expect(thread.run('fail', 'Bad file')).rejects.toThrow('Bad file');
  expect(await thread.run('whichThread')).toBe(other);
});

test('a task is stopped at its time, and the one behind it gets its own', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const stopped = thread.run('spin').catch((error) => error);
  const next = thread.run('whichThread');
  await vi.advanceTimersByTimeAsync(100_000);
  expect(await stopped).toEqual(new OverLimit('took more than 100 seconds'));
  expect(await next).toBeGreaterThan(threadId);
});

test('a task is stopped at its memory', async () => {
  await expect(thread.run('hoard')).rejects.toEqual(
    new OverLimit('needed more than 32 MB of memory'),
  );
  expect(await thread.run('whichThread')).toBeGreaterThan(threadId);
});

test('a signal stops a running task and a waiting one', async () => {
  const stop = new AbortController();
  const tasks = [1, 2].map(() =>
    thread.run('spin', undefined, stop.signal).catch((error) => error),
  );
  setTimeout(() => stop.abort('Cancelled'), 20);
  expect(await Promise.all(tasks)).toEqual(['Cancelled', 'Cancelled']);
});
