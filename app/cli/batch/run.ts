import prettyMs from 'pretty-ms';
import { describeFindings } from '../../protocol/audit';
import {
  describeCounts,
  describeMiss,
  describeReuse,
  startsLater,
  type Forecast,
  type JobPreview,
  type JobSummary,
  type Listing,
} from '../../protocol/batch';
import { requireDevice } from '../numerics';
import { printNote, printResult, showProgress } from '../output';
import { withSession, type Session } from '../session';
import { jobSpec, type BatchOptions } from './options';

const count = (value: number): string => value.toLocaleString('en');
const moment = (time: number): string =>
  new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

function describeFinish({ finishAt, rough }: Forecast): string {
  const wait = prettyMs(Math.max(1000, finishAt - Date.now()), {
    unitCount: 2,
    secondsDecimalDigits: 0,
  });
  return `${moment(finishAt)} (in ${rough ? 'roughly ' : ''}${wait})`;
}

function printListing(label: string, { first, count: all }: Listing): void {
  for (const line of first) printNote(`${label} ${line}`);
  if (all > first.length) printNote(`${label} ${count(all - first.length)} more`);
}

export function printPreview(preview: JobPreview): void {
  const { requests, promptTokens, maxOutputTokens, forecast } = preview;
  printListing('Skipped', preview.skipped);
  printListing('Will fail:', preview.problems);
  const tokensIn = `${preview.tokensEstimated ? 'about ' : ''}${count(promptTokens)}`;
  printNote(
    `Requests: ${count(requests)}. Tokens: ${tokensIn} in, at most ${count(maxOutputTokens)} out.`,
  );
  if (preview.reused > 0) printNote(`${describeReuse(preview)}.`);
  if (!forecast) return;
  const { projection, readyByCheckpoint, checkpointAt } = forecast;
  if (startsLater(forecast)) printNote(`Expected start: ${moment(forecast.startAt)}.`);
  printNote(
    `Expected finish, ${projection.width} at a time: ${describeFinish(forecast)}. ` +
      `Ready by ${moment(checkpointAt)}: ${count(readyByCheckpoint)}.`,
  );
  const miss = describeMiss(forecast);
  if (miss) printNote(miss);
}

function showJob(job: JobSummary): void {
  const finish = job.forecast && `expected ${describeFinish(job.forecast)}`;
  const status = job.reason ?? finish ?? job.state;
  showProgress(`${describeCounts(job)}; ${status}`, (job.succeeded + job.failed) / job.requests);
}

/** Shows a job's progress until it stops. Ctrl-C pauses it, whichever process is running it. */
export async function followJob(
  { client, signal }: Session,
  job: string,
  returnsToCancelled = false,
): Promise<JobSummary> {
  const end = await client.call('batch.follow', { job }, { signal, onProgress: showJob });
  if (signal.aborted) {
    printNote('Saving the job. The same command continues it.');
    await client.call('batch.pause', { job });
    signal.throwIfAborted();
  }
  if (end.faulted) {
    await client.call('batch.pause', { job });
    throw new Error(`${end.reason} The job is paused with ${describeCounts(end)}.`);
  }
  if (end.state === 'cancelled' && !returnsToCancelled)
    throw new Error(`Cancelled with ${describeCounts(end)}.`);
  if (end.succeeded === 0 && end.state === 'done') {
    const { answer } = await client.call('batch.detail', { job, position: 0 });
    throw new Error(`Every request failed. The first: ${answer}`);
  }
  return end;
}

export function runBatch(input: string, options: BatchOptions): Promise<void> {
  return withSession(async (session) => {
    const { client, signal } = session;
    await requireDevice(session, options.device);
    const inspection = await client.call('batch.inspect', { path: input }, { signal });
    const spec = await jobSpec(input, inspection, options);
    if (options.dryRun) {
      const preview = await client.call('batch.preview', spec, { signal });
      for (const { customId, text } of preview.prompts) printResult(`--- ${customId}\n${text}`);
      return printPreview(preview);
    }
    const { trial } = options;
    const job = await client.call(
      'batch.create',
      { ...spec, trial },
      { signal, onProgress: printPreview },
    );
    if (job.succeeded > job.reused) printNote(`Continuing with ${describeCounts(job)}.`);
    const end = await followJob(session, job.id);
    if (end.state === 'paused' && !trial) throw new Error(`Paused with ${describeCounts(end)}.`);
    if (end.cutOffAt !== null) {
      printNote(
        `Some answers were cut off. Try: tributary jobs retry ${job.id} --max-tokens ${2 * end.cutOffAt}`,
      );
    }
    if (end.isAudit)
      printNote(describeFindings(await client.call('batch.findings', { job: job.id })));
    printNote(`${describeCounts(end)}. The results are in ${options.out}`);
  });
}
