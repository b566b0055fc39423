import { BaseWindow, nativeTheme, powerMonitor, powerSaveBlocker } from 'electron';
import { createClient, type Client } from '../app/protocol/client';
import { errorMessage } from '../app/protocol/messages';
import type { EngineStatus } from '../app/protocol/shell';
import type { ActivityState, Settings } from '../app/protocol/system';
import type { HubToken } from './hub-token';
import { log } from './log';
import type { Notifier } from './notifier';
import { portChannel } from './port-channel';
import { guardServerKey } from './server-key';
import type { Supervisor } from './supervisor';

const NO_PROGRESS_BAR = -1;

function logFailure(error: unknown): void {
  log(`The shell could not reach the services: ${errorMessage(error)}`);
}

function applyTheme({ theme }: Settings): void {
  nativeTheme.themeSource = theme;
}

/** Carries out what the services need from the desktop, and tells them what happens on it. */
export class Desktop {
  private client: Client | undefined;
  private blocker: number | undefined;
  private dockOwner: BaseWindow | undefined;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly notifier: Notifier,
    private readonly hubToken: HubToken,
  ) {
    supervisor.on('status', (status) => this.follow(status));
    powerMonitor.on('on-ac', () => this.reportPower());
    powerMonitor.on('on-battery', () => this.reportPower());
    powerMonitor.on('suspend', () => this.reportSleep(true));
    powerMonitor.on('resume', () => this.reportSleep(false));
  }

  async shareHubToken(): Promise<void> {
    await this.client?.call('system.setHubToken', { token: this.hubToken.value });
  }

  private follow(status: EngineStatus): void {
    this.client?.close();
    this.client = undefined;
    this.showActivities([]);
    if (status.state === 'stopped') {
      this.notifier.notify({ title: 'Tributary’s engine keeps stopping', body: status.reason });
    }
    if (status.state !== 'running') return;
    const client = createClient(portChannel(this.supervisor.connect()));
    this.client = client;
    client.on('system.settings', applyTheme);
    client.on('system.activities', (activities) => this.showActivities(activities));
    client.on('system.notice', (notice) => this.notifier.notify(notice));
    this.shareHubToken().catch(logFailure);
    guardServerKey(client).catch(logFailure);
    this.reportPower();
    client.call('system.settings').then(applyTheme, logFailure);
    client.call('system.activities').then((running) => this.showActivities(running), logFailure);
  }

  private reportPower(): void {
    const onBattery = powerMonitor.isOnBatteryPower();
    this.client?.call('system.reportPower', { onBattery }).catch(logFailure);
  }

  private reportSleep(asleep: boolean): void {
    this.client?.call('system.reportSleep', { asleep }).catch(logFailure);
  }

  private showActivities(activities: ActivityState[]): void {
    if (activities.length > 0) {
      // Someone is there when work starts, and may be asleep when it ends.
      if (this.blocker === undefined) this.notifier.askPermission();
      // This also holds off App Nap, which would throttle a hidden app's reads.
      this.blocker ??= powerSaveBlocker.start('prevent-app-suspension');
    } else if (this.blocker !== undefined) {
      powerSaveBlocker.stop(this.blocker);
      this.blocker = undefined;
    }
    this.showInDock(activities.flatMap(({ progress }) => progress ?? []));
  }

  /** Only a window can draw in the Dock. As ours may be closed, one that is never shown does. */
  private showInDock(fractions: number[]): void {
    if (fractions.length > 0) this.dockOwner ??= new BaseWindow({ show: false });
    if (!this.dockOwner || this.dockOwner.isDestroyed()) return;
    this.dockOwner.setProgressBar(fractions.length > 0 ? Math.min(...fractions) : NO_PROGRESS_BAR);
  }
}
