import {
  app,
  MessageChannelMain,
  session,
  utilityProcess,
  type MessagePortMain,
  type UtilityProcess,
} from 'electron';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import type { EngineStatus, SupervisorMessage, UtilityMessage } from '../app/protocol/shell';
import { builtFile, home } from './folders';
import type { HubToken } from './hub-token';
import { log } from './log';

const SERVICE_NAME = 'Tributary Engine';
/** This many crashes within the period are a loop. Loading a large model alone takes a minute. */
const CRASH_LIMIT = 4;
const CRASH_PERIOD_MS = 10 * 60_000;
const RESTART_DELAY_MS = 250;
/** Saving a wide job's states writes about 100 GB. */
const STOP_PATIENCE_MS = 120_000;

function killOutright({ pid }: UtilityProcess): void {
  try {
    if (pid) process.kill(pid, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}

async function sendProxies(child: UtilityProcess, origin: string): Promise<void> {
  const proxies = await session.defaultSession.resolveProxy(origin).catch(() => 'DIRECT');
  child.postMessage({ type: 'proxies', origin, proxies } satisfies SupervisorMessage);
}

/** Keeps the utility process that hosts the services running. */
export class Supervisor extends EventEmitter<{ status: [EngineStatus] }> {
  status: EngineStatus = { state: 'starting' };
  private child: UtilityProcess | undefined;
  private crashTimes: number[] = [];
  private quitting = false;

  constructor(private readonly hubToken: HubToken) {
    super();
    app.on('child-process-gone', (_event, { name, reason, exitCode }) => {
      if (name === SERVICE_NAME) log(`The system's reason: ${reason}, with status ${exitCode}`);
    });
  }

  /** Also starts afresh after a crash loop. */
  start(): void {
    if (this.child || this.status.state === 'restarting') return;
    this.crashTimes = [];
    this.setStatus({ state: 'starting' });
    this.spawn();
  }

  /** A new line to the services, while they are running. */
  connect(): MessagePortMain {
    const { port1, port2 } = new MessageChannelMain();
    this.child?.postMessage({ type: 'connect' } satisfies SupervisorMessage, [port1]);
    return port2;
  }

  /** Lets the services save their work, for a bounded time. */
  async stop(): Promise<void> {
    this.quitting = true;
    const { child } = this;
    if (!child) return;
    child.postMessage({ type: 'stop' } satisfies SupervisorMessage);
    const timer = setTimeout(() => {
      log('The engine did not stop in time, and is being killed');
      killOutright(child);
    }, STOP_PATIENCE_MS);
    await once(child, 'exit');
    clearTimeout(timer);
  }

  private spawn(): void {
    if (this.quitting) return;
    const child = utilityProcess.fork(builtFile('main/utility.js'), [], {
      serviceName: SERVICE_NAME,
      stdio: ['ignore', 'ignore', 'pipe'],
      env: { ...process.env, TRIBUTARY_HOME: home },
    });
    this.child = child;
    child.postMessage({ type: 'start', hubToken: this.hubToken.value } satisfies SupervisorMessage);
    let lastWord: UtilityMessage | undefined;
    createInterface(child.stderr!).on('line', (line) => log(`Engine: ${line}`));
    child.on('spawn', () => log(`The engine started as process ${child.pid}`));
    child.on('message', (message: UtilityMessage) => {
      if (message.type === 'ready') return this.setStatus({ state: 'running' });
      if (message.type === 'find-proxies') return void sendProxies(child, message.origin);
      lastWord ??= message;
      killOutright(child);
    });
    child.once('exit', (code) => {
      this.child = undefined;
      this.afterExit(code, lastWord);
    });
  }

  private afterExit(code: number, lastWord: UtilityMessage | undefined): void {
    if (this.quitting) return log('The engine stopped with the app');
    if (lastWord?.type === 'handover') {
      log('The command that owned the data folder has ended; the app takes over');
      this.setStatus({ state: 'starting' });
      return this.spawn();
    }
    const reason =
      lastWord?.type === 'failed' ? lastWord.reason : `Its process ended with status ${code}.`;
    log(`The engine died: ${reason}`);
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_PERIOD_MS), now];
    if (this.crashTimes.length >= CRASH_LIMIT) {
      log(`The engine died ${CRASH_LIMIT} times in a row, and is not restarted`);
      return this.setStatus({ state: 'stopped', reason });
    }
    this.setStatus({ state: 'restarting', reason });
    setTimeout(() => this.spawn(), RESTART_DELAY_MS);
  }

  private setStatus(status: EngineStatus): void {
    this.status = status;
    this.emit('status', status);
  }
}
