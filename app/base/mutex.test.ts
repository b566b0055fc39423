import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Mutex } from './mutex';

test('tasks never overlap, and a failure reaches only its own caller', async () => {
  const mutex = new Mutex();
  const events: string[] = [];
  const task = (name: string) => async () => {
    events.push(`${name} starts`);
    await setImmediate();
    events.push(`${name} ends`);
    if (name === 'a') throw new Error('broken');
    return name;
  };
  const results = Promise.allSettled([mutex.run(task('a')), mutex.run(task('b'))]);

  await mutex.idle();
  expect(events).toEqual(['a starts', 'a ends', 'b starts', 'b ends']);
  expect(await results).toMatchObject([{ reason: { message: 'broken' } }, { value: 'b' }]);
});
