import { expect, test } from 'vitest';
import type { Counters } from '../addon';
import { SimulatedEngine } from './testing/simulated-engine';

function limitAfter(change: (counters: Counters, engine: SimulatedEngine) => void): string {
  const engine = new SimulatedEngine();
  engine.run(1, (counters) => change(counters, engine));
  return engine.recorder.view('minute').limit;
}

test('names the drive that holds up the others', () => {
  const limit = limitAfter(({ drives, seconds }) => {
    Object.assign(seconds, { expertWait: 0.8, experts: 0.2 });
    Object.assign(drives[0]!, { busySeconds: 0.3, bytesRead: 6e8, waitedSeconds: 0.05 });
    Object.assign(drives[1]!, { busySeconds: 1, bytesRead: 6e8, waitedSeconds: 0.75 });
  });
  expect(limit).toBe(
    '/Volumes/B holds up the other drives: it reads at 600 MB/s, against a measured 2 GB/s.',
  );
});

test('blames no single drive while all are equally busy', () => {
  const limit = limitAfter(({ drives, seconds }) => {
    Object.assign(seconds, { expertWait: 0.7, experts: 0.3 });
    Object.assign(drives[0]!, { busySeconds: 0.95, waitedSeconds: 0.1 });
    Object.assign(drives[1]!, { busySeconds: 1, waitedSeconds: 0.6 });
  });
  expect(limit).toBe('The drives are the limit: 70% of the time goes to waiting for reads.');
});

test('names memory when the trunk streams, but not while it first loads', () => {
  expect(limitAfter(({ seconds }) => (seconds.trunkWait = 1))).toMatch(/being read into memory/);
  const limit = limitAfter(({ seconds }, engine) => {
    seconds.trunkWait = 1;
    engine.streamedTrunk = 3e9;
  });
  expect(limit).toBe('Memory is the limit: 3 GB of the trunk is read again on every step.');
});

test('names the processor, and its largest part', () => {
  const limit = limitAfter(({ seconds }) =>
    Object.assign(seconds, { dense: 0.2, attention: 0.7, expertWait: 0.1 }),
  );
  expect(limit).toBe(
    'The processor is the limit: 90% of the time goes to computing, 70% to attention.',
  );
});

test('names the absent drive that work waits for', () => {
  const limit = limitAfter((counters) => {
    counters.suspended = true;
    counters.drives[0]!.absent = true;
  });
  expect(limit).toBe('Work is paused: /Volumes/A is absent.');
});

test('names no limit while nothing runs', () => {
  expect(limitAfter((_counters, engine) => (engine.running = 0))).toBe('Nothing is running.');
});
