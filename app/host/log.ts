import electronLog from 'electron-log/node.js';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const ENTRY_START = /^(?=\d{4}-\d\d-\d\d .{8} \[)/m;
/** The reason why a chat, a job or a request failed may quote it. */
const QUOTING = /^([^\]]*\] (?:(?:chat|batch)\.\w+|(?:Answer|Job|POST) \S+) [\w ]+): [^]*/;

/** Appends to `logs/engine.log`, which is moved aside at a megabyte. */
export function openLog(home: string): (line: string) => void {
  const logger = electronLog.create({ logId: home });
  logger.transports.console.level = false;
  // Without a name it looks for a package.json, and writes nothing where it finds none.
  logger.transports.file.setAppName('Tributary');
  logger.transports.file.resolvePathFn = () => join(home, 'logs/engine.log');
  logger.transports.file.format = `{y}-{m}-{d} {h}:{i}:{s} [${process.pid}] {text}`;
  return (line) => logger.info(line);
}

/** Keeps that such work failed, and drops why. */
export function dropQuotesFromLog(home: string): void {
  const paths = ['engine.log', 'engine.old.log'].map((name) => join(home, 'logs', name));
  for (const path of paths.filter(existsSync)) {
    const entries = readFileSync(path, 'utf8').split(ENTRY_START);
    writeFileSync(path, entries.map((entry) => entry.replace(QUOTING, '$1\n')).join(''));
  }
}

export function describeForLog(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
