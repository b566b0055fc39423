import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type * as Electron from 'electron';
import { electronFlags, findElectron } from '../../scripts/electron.js';

/** Electron's modules, and what `entry.js` has recorded. */
export type MainScope = typeof Electron & {
  desktop: {
    picks: string[][];
    links: string[];
    revealed: string[];
    opened: string[];
    notifications: Electron.Notification[];
    dock: number[];
    blockers: number[];
    dockIcon: { badge: string; bounces: number };
    dockMenu?: Electron.Menu;
    askedToNotify: boolean;
    pickerFolder?: string;
  };
};

const entry = fileURLToPath(new URL('entry.js', import.meta.url));
const flags = ['--remote-debugging-port=0', '--disable-background-networking', '--disable-gpu'];

/**
 * Playwright's own Electron launcher hangs on some builds; its debugging port works on all.
 * A `packaged` app runs without `entry.js`, so `evaluate` can't reach it.
 */
export function spawnElectron(env: NodeJS.ProcessEnv, packaged?: string) {
  const [program, ...script] = packaged ? [packaged] : [findElectron(), entry];
  const child = spawn(program, [...script, ...flags, ...electronFlags], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, ...env },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    // Its own process group, so that all of it can be killed at once.
    detached: true,
  });
  const exited = once(child, 'exit').then(([code]) => code as number | null);
  let stderr = '';
  const address = new Promise<string>((resolve) => {
    child.stderr!.setEncoding('utf8').on('data', (text) => {
      const match = /listening on (ws:\S+)\s/.exec((stderr += text));
      if (match) resolve(match[1]!);
    });
  });
  let lastId = 0;

  return {
    exited,
    debuggingAddress: () =>
      Promise.race([
        address,
        exited.then(() => Promise.reject(new Error(`Electron did not start:\n${stderr}`))),
      ]),

    /** Runs in the main process, so it can use nothing from the test but `argument`. */
    async evaluate<Result, Argument = undefined>(
      work: (scope: MainScope, argument: Argument) => Result,
      argument?: Argument,
    ): Promise<Awaited<Result>> {
      const id = ++lastId;
      child.send({ id, source: `(${work})`, argument });
      for await (const [reply] of on(child, 'message', { close: ['exit'] })) {
        if (reply.id !== id) continue;
        if (reply.error) throw new Error(reply.error);
        return reply.value;
      }
      throw new Error('Electron exited');
    },

    async kill() {
      if (child.exitCode === null && child.signalCode === null)
        process.kill(-child.pid!, 'SIGKILL');
      await exited;
    },
  };
}
