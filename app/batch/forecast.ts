import type { Job, Workload } from '../engine/generation';
import type { EngineService } from '../engine/service';
import { MORNING, nextClockTime, type Forecast } from '../protocol/batch';
import { InvalidInput } from '../text/validation';
import { workingSeconds, workStretches, type Stretch } from './schedule';
import type { NewJob } from './storage/jobs';
import type { Backlog } from './storage/requests';

type Planned = Pick<NewJob, 'model' | 'schedule' | 'limits' | 'sharedTokens'>;
type Totals = Pick<Backlog, 'requests' | 'promptTokens' | 'outputTokens'> &
  Pick<Workload, 'left' | 'lengthGuesses' | 'width'>;

/** What the engine plans its width and memory from. */
export function engineJob(job: Planned, totals: Totals, taken: Stretch[] = []): Job {
  const { requests, left, lengthGuesses, width } = totals;
  const { hours, deadline } = job.schedule;
  const promptTokens = Math.max(1, Math.round(totals.promptTokens / requests));
  const workload = {
    requests,
    left,
    lengthGuesses,
    width,
    promptTokens,
    sharedTokens: Math.min(job.sharedTokens, promptTokens - 1),
    outputTokens: Math.max(1, Math.round(totals.outputTokens / requests)),
    // Once a deadline has passed, the rest is wanted as soon as possible.
    secondsToDeadline: workingSeconds(hours, Date.now(), deadline ?? 0, taken) || undefined,
  };
  return { model: job.model, limits: job.limits, workload };
}

/**
 * A few huge requests can make the mean one too long for memory. They fail alone when their turn
 * comes, so the job is planned for shorter ones.
 */
export async function planned<Plan>(job: Job, plan: (job: Job) => Promise<Plan>): Promise<Plan> {
  try {
    return await plan(job);
  } catch (error) {
    const { promptTokens, outputTokens } = job.workload;
    if (!(error instanceof InvalidInput) || promptTokens + outputTokens <= 2) throw error;
    const halved = {
      promptTokens: Math.ceil(promptTokens / 2),
      outputTokens: Math.ceil(outputTokens / 2),
    };
    return planned({ ...job, workload: { ...job.workload, ...halved, sharedTokens: 0 } }, plan);
  }
}

/** `taken` is the time that the jobs ahead need. */
export async function forecast(
  engine: EngineService,
  job: Planned,
  totals: Totals,
  taken: Stretch[],
): Promise<{ forecast: Forecast; stretches: Stretch[] }> {
  const { hours, deadline } = job.schedule;
  const now = Date.now();
  const projection = await planned(engineJob(job, totals, taken), (plan) =>
    engine.projectJob(plan),
  );
  const stretches = workStretches(hours, now, projection.seconds, taken);
  const times = { projection, startAt: stretches[0]!.start, finishAt: stretches.at(-1)!.end };
  if (deadline !== null && deadline > now) {
    const hasTime = workingSeconds(hours, now, deadline, taken) > 0;
    const readyByCheckpoint = hasTime ? projection.finishedByDeadline : 0;
    const pastDeadline = totals.requests - readyByCheckpoint;
    return {
      stretches,
      forecast: { ...times, checkpointAt: deadline, readyByCheckpoint, pastDeadline },
    };
  }
  const checkpointAt = nextClockTime(MORNING, now);
  const share = workingSeconds(hours, now, checkpointAt, taken) / projection.seconds;
  // Requests that start together end together, so results come a whole width at a time.
  const waves = Math.floor(share * Math.ceil(totals.requests / projection.width));
  const readyByCheckpoint = Math.min(totals.requests, waves * projection.width);
  return { stretches, forecast: { ...times, checkpointAt, readyByCheckpoint, pastDeadline: 0 } };
}
