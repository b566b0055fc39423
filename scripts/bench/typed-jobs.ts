import { prepareHome } from '../../app/host/home';
import { attachOrHost } from '../../app/host/ownership';
import type { JobSpecInput } from '../../app/protocol/batch';
import { createClient } from '../../app/protocol/client';

/** The services in this process, with drafts off so that steps count only what forcing saves. */
export async function startJobs(home?: string) {
  process.env.TRIBUTARY_TUNING = JSON.stringify({ drafts: false });
  const { channel, host } = await attachOrHost(prepareHome(home), { resumesWork: false });
  if (!host) throw new Error('Quit the app first.');
  const client = createClient(channel);

  /** Runs a job, and resolves to its results. */
  async function run(spec: JobSpecInput) {
    const { id: job, requests } = await client.call('batch.create', { ...spec, fresh: true });
    const { reason } = await client.call('batch.follow', { job });
    if (reason) throw new Error(reason);
    const results = await Promise.all(
      Array.from({ length: requests }, (_, position) =>
        client.call('batch.detail', { job, position }),
      ),
    );
    await client.call('batch.delete', { job });
    return results;
  }
  return { client, run, stop: () => host.stop() };
}
