import type { HostContext } from '../base/context';
import type { ModelInfo } from '../protocol/models';
import type { SystemService } from '../system/service';
import type { Pressure } from './memory/pressure';
import type { Scheduler } from './scheduler';
import { stateIdentities } from './states/keys';
import type { SavedStates } from './states/saved-states';

interface Dependencies {
  system: SystemService;
  scheduler: Scheduler;
  states: SavedStates;
  pressure: Pressure;
}

/** Reacts to changes of the settings, the models and the system until the result is called. */
export function followEvents({ on }: HostContext, dependencies: Dependencies): () => void {
  const { system, scheduler, states, pressure } = dependencies;
  let settings = system.settings();
  let revisions: string | undefined;

  function dropStaleStates(installed: ModelInfo[]): void {
    const current = installed.map(({ revision }) => revision);
    if (current.join() !== revisions) states.keepOnly(current.flatMap(stateIdentities));
    revisions = current.join();
  }

  const subscriptions = [
    on('models.changed', dropStaleStates),
    on('system.settings', (changed) => {
      // A running request takes up a new budget with its next step.
      if (changed.drafter !== settings.drafter) scheduler.unloadSoon({ onlyIfIdle: false });
      else if (changed.memoryBytes < settings.memoryBytes)
        scheduler.unloadSoon({ onlyIfIdle: true });
      if (changed.idleUnloadMinutes !== settings.idleUnloadMinutes) scheduler.wake();
      settings = changed;
      states.trim();
    }),
    on('system.memoryPressure', ({ level }) => {
      const before = pressure.share();
      pressure.report(level);
      if (level !== 'normal') scheduler.unloadSoon({ onlyIfIdle: true });
      if (level === 'critical' && pressure.share() < before) scheduler.interrupt();
    }),
  ];
  return () => subscriptions.forEach((unsubscribe) => unsubscribe());
}
