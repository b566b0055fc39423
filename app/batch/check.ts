import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { checkAnswerForm } from '../completion/typed-answer';
import type { AnswerForm } from '../protocol/answer-form';
import type { AuditScope } from '../protocol/audit';
import type { JobSpec, Listing, RequestSettings } from '../protocol/batch';
import { errorMessage } from '../protocol/messages';
import { withInstructions } from './answer-instructions';
import { emptyListing, note, refuseIfAny, type InputItem, type Reading } from './inputs/input';
import { openSource } from './inputs/source';
import { checkJobBytes, checkRequestCount } from './limits';
import { pacer } from './pace';
import { completeRequest } from './request-body';
import type { Reuse } from './storage/answers';
import type { NewJob } from './storage/jobs';
import type { JobRequest } from './storage/requests';
import { countTokens, type JobModel } from './tokenize';

export interface ReadInput {
  columns: string[];
  requests: JobRequest[];
  skipped: Listing;
}

export interface CheckedJob {
  job: NewJob;
  requests: JobRequest[];
  skipped: Listing;
  asFirstRelease: boolean;
  problems: Listing;
  tokensEstimated: boolean;
}

/** A checked job, with what it was made from and the answers that it need not compute. */
export interface ReadyJob extends CheckedJob {
  spec: JobSpec;
  reusable: Reuse[];
  audit: AuditScope | null;
}

const AS_FIRST_RELEASE =
  'what only this version reads: an earlier one began the job. For a new job, give another --out';

/**
 * Refuses an input that cannot be told apart into requests. A request that has an id but is wrong
 * in some other way is kept with its problem, and fails alone.
 */
export async function readInput(
  spec: Pick<JobSpec, 'source' | 'settings' | 'output'>,
  manner: Pick<Reading, 'signal' | 'asFirstRelease'> = {},
): Promise<ReadInput> {
  const { path } = spec.source;
  if (spec.output === path) throw new Error(`The results would overwrite the input, ${path}.`);
  const pace = pacer(manner.signal);
  const findings = { skipped: emptyListing(), errors: emptyListing() };
  const { columns, items } = await openSource(spec, { ...findings, ...manner });
  const requests: JobRequest[] = [];
  const settings = withInstructions(spec);
  let promptBytes = 0;
  for await (const item of items) {
    checkRequestCount(requests.length + 1, path);
    if ('prompt' in item) {
      promptBytes += Buffer.byteLength(item.prompt) + Buffer.byteLength(settings.systemPrompt);
      checkJobBytes(promptBytes, `The text of the prompts made from ${path}`);
    }
    requests.push(toRequest(item, settings));
    await pace();
  }
  refuseIfAny(findings.errors);
  if (requests.length === 0) throw new Error(nothingFound(spec.source, findings.skipped));
  return { columns, requests, skipped: findings.skipped };
}

/**
 * Version 0.1.0 made other requests of some inputs. If it began this job, its fingerprint is among
 * `begun`, and the input is read as it was then, so that the same command goes on with that job.
 */
async function readAsBegun(
  spec: JobSpec,
  model: JobModel,
  signal: AbortSignal,
  begun: string[],
): Promise<ReadInput & { asFirstRelease: boolean }> {
  const today = await readInput(spec, { signal }).catch((error: Error) => error);
  const isBegun = async (input: ReadInput | Error): Promise<boolean> =>
    !(input instanceof Error) &&
    begun.includes(await fingerprintOf(model, input.requests, spec.settings.answer ?? null));
  if (begun.length > 0 && !(await isBegun(today))) {
    const manner = { signal, asFirstRelease: true };
    const before = await readInput(spec, manner).catch((error: Error) => error);
    if (!(before instanceof Error) && (await isBegun(before))) {
      before.skipped.first.unshift(AS_FIRST_RELEASE);
      before.skipped.count++;
      return { ...before, asFirstRelease: true };
    }
  }
  if (today instanceof Error) throw today;
  return { ...today, asFirstRelease: false };
}

export async function checkJob(
  spec: JobSpec,
  model: JobModel,
  signal: AbortSignal,
  begunByFirstRelease: string[] = [],
): Promise<CheckedJob> {
  const { answer = null } = spec.settings;
  if (answer) await checkAnswerForm(model.text, answer);
  const input = await readAsBegun(spec, model, signal, begunByFirstRelease);
  const { columns, requests, skipped, asFirstRelease } = input;
  const { sharedTokens, estimated } = await countTokens(model, requests, signal);
  const problems = emptyListing();
  for (const request of requests) {
    request.maxTokens = Math.min(request.maxTokens, model.info.contextLength);
    if (request.problem) note(problems, `${request.origin}: ${request.problem}`);
  }
  const job: NewJob = {
    name: spec.name ?? basename(spec.source.path),
    model: spec.model,
    schedule: spec.schedule,
    limits: spec.limits,
    columns,
    answer,
    output: spec.output ?? null,
    fingerprint: await fingerprintOf(model, requests, answer),
    requests: requests.length,
    sharedTokens,
  };
  return { job, requests, skipped, asFirstRelease, problems, tokensEstimated: estimated };
}

function toRequest(item: InputItem, settings: RequestSettings): JobRequest {
  const { customId, origin, cells, changedAt } = item;
  const blank = {
    customId,
    origin,
    cells,
    changedAt,
    url: '',
    body: '',
    promptTokens: 0,
    maxTokens: 0,
  };
  if (item.problem) return { ...blank, problem: item.problem };
  try {
    return { ...blank, ...completeRequest(item, settings), problem: null };
  } catch (error) {
    return { ...blank, problem: errorMessage(error) };
  }
}

function nothingFound({ kind, path }: JobSpec['source'], skipped: Listing): string {
  if (kind !== 'folder') return `${path} holds no requests.`;
  if (skipped.count === 0) return `No text file in ${path} matches.`;
  return `No file in ${path} gives any text. Skipped: ${skipped.first.slice(0, 5).join('; ')}.`;
}

async function fingerprintOf(
  { info }: JobModel,
  requests: JobRequest[],
  answer: AnswerForm | null,
): Promise<string> {
  const pace = pacer();
  const hash = createHash('sha256').update(JSON.stringify([info.name, info.revision]));
  if (answer) hash.update(JSON.stringify(answer));
  for (const { customId, url, cells, body } of requests) {
    hash.update(JSON.stringify([customId, url, cells])).update(body);
    await pace();
  }
  return hash.digest('hex');
}
