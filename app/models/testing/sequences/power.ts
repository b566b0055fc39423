import type * as fs from 'node:fs/promises';

/** Stands in for `kill -9` within one process: from some write on, no write happens. */
export const power = { writesLeft: Infinity };

export const isKilled = () => power.writesLeft < 0;

export function guarded<Write extends (...args: never[]) => unknown>(write: Write): Write {
  return function (this: unknown, ...args) {
    if (--power.writesLeft < 0) throw new Error('Killed.');
    return write.apply(this, args);
  } as Write;
}

export function guardedAsync<Write extends (...args: never[]) => unknown>(write: Write) {
  return async (...args) => guarded(write)(...args);
}

export function guardedFiles(real: typeof fs) {
  const writes = ['mkdir', 'rm', 'rmdir', 'writeFile'].map((name) => [
    name,
    guardedAsync(real[name]),
  ]);
  async function open(path: string, flags?: number) {
    if (flags === undefined) return real.open(path);
    const file = (await guardedAsync(real.open)(path, flags)) as fs.FileHandle;
    const [write, truncate] = [file.write, file.truncate].map((f) => guardedAsync(f.bind(file)));
    return Object.assign(file, { write, truncate });
  }
  return { ...real, ...Object.fromEntries(writes), open };
}
