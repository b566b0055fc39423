import { spawn, type ChildProcess } from 'node:child_process';
import { runsInApp } from './platform';

/**
 * Returns a switch that keeps a Mac from idle sleep when a terminal command does the work. In the
 * app, Electron's power save blocker does that instead.
 */
export function createKeepAwake(log: (line: string) => void): (awake: boolean) => void {
  let caffeinate: ChildProcess | undefined;
  return (awake) => {
    if (process.platform !== 'darwin' || runsInApp()) return;
    if (!awake) {
      caffeinate?.kill();
      caffeinate = undefined;
    } else if (!caffeinate) {
      // With -w it ends by itself if this process is killed.
      caffeinate = spawn('/usr/bin/caffeinate', ['-i', '-w', `${process.pid}`], {
        stdio: 'ignore',
      });
      caffeinate.on('error', (error) => log(`Could not keep the Mac awake: ${error.message}`));
    }
  };
}
