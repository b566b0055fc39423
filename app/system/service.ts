import type { HostContext, Service } from '../base/context';
import type { Machine, Notice, Settings, systemCalls } from '../protocol/system';
import { Activities, type Activity } from './activities';
import { hubToken, setHubToken } from './hub-token';
import { createKeepAwake } from './keep-awake';
import { watchMemoryPressure } from './memory-pressure';
import { describeMachine, SettingsStore } from './settings';

export type { Activity };

/** Settings, and what services need from the computer. Changes arrive as `system.*` events. */
export interface SystemService extends Service<typeof systemCalls> {
  machine: Machine;
  settings(): Settings;
  /** Keeps the Mac awake and shows in the Dock until it is ended. */
  beginActivity(label: string): Activity;
  /** Shows a notification, unless the user is looking at its route. */
  notify(notice: Notice): void;
  onBattery(): boolean;
  /** The app's token, else `HF_TOKEN`. Never store or log it. */
  hubToken(): string | undefined;
}

export function startSystem({ home, database, emit, log }: HostContext): SystemService {
  const machine = describeMachine(home);
  const settings = new SettingsStore(database, machine);
  const keepAwake = createKeepAwake(log);
  const activities = new Activities((running) => {
    keepAwake(running.length > 0);
    emit('system.activities', running);
  });
  const stopWatching = watchMemoryPressure(
    (level) => emit('system.memoryPressure', { level }),
    log,
  );
  let onBattery = false;

  return {
    machine,
    settings: () => settings.current,
    beginActivity: (label) => activities.begin(label),
    notify: (notice) => emit('system.notice', notice),
    onBattery: () => onBattery,
    hubToken,
    handlers: {
      'system.machine': () => machine,
      'system.settings': () => settings.current,
      'system.changeSettings': (changes) => {
        settings.change(changes);
        emit('system.settings', settings.current);
        return settings.current;
      },
      'system.activities': () => activities.list(),
      'system.reportPower': (power) => {
        onBattery = power.onBattery;
        emit('system.power', power);
      },
      'system.reportSleep': (sleep) => emit('system.sleep', sleep),
      'system.setHubToken': ({ token }) => setHubToken(token),
    },
    stop() {
      stopWatching();
      keepAwake(false);
      return Promise.resolve();
    },
  };
}
