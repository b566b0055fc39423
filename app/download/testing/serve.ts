import { onTestFinished, vi } from 'vitest';
import { StandInHub } from './hub';

/** Starts a stand-in and points `HF_ENDPOINT` at it, for this process and its children. */
export async function serveHub(files: Map<string, Buffer>): Promise<StandInHub> {
  const hub = await StandInHub.start(files);
  for (const [name, value] of Object.entries(hub.environment())) vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    hub.stop();
  });
  return hub;
}
