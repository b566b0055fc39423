import { create } from 'zustand';
import { countRepair } from '../../app/protocol/damage';
import type { ModelSource } from '../../app/protocol/models';
import { client } from '../shared/client';
import { showError, showToast } from '../shared/toasts';

/** The verify or repair that this window runs on each model. It outlasts a change of screen. */
export const useChecks = create<Record<string, AbortController>>(() => ({}));

async function runCheck(
  name: string,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const controller = new AbortController();
  useChecks.setState({ [name]: controller });
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) showError(error);
  } finally {
    const others = Object.entries(useChecks.getState()).filter(([, other]) => other !== controller);
    useChecks.setState(Object.fromEntries(others), true);
  }
}

export function cancelCheck(name: string): void {
  useChecks.getState()[name]?.abort();
}

export function verify(name: string): void {
  void runCheck(name, (signal) => client.call('models.verify', { name }, { signal }));
}

export function repair(name: string, source?: ModelSource): void {
  void runCheck(name, async (signal) => {
    const report = await client.call('models.repair', { name, source }, { signal });
    const restored = countRepair(report);
    showToast(restored ? `Repaired ${name}: restored ${restored}.` : `${name} needed no repair.`);
  });
}
