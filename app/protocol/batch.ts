import { z } from 'zod';
import { answerForm, type AnswerForm, type Cell } from './answer-form';
import type { AuditReport } from './audit';
import { call } from './contract';
import type { JobProjection } from './engine';
import { numerics, type Device, type Trunk } from './gpu';
import { reasoningEffort } from './text';

export const TRIAL_REQUESTS = 3;
export const MAX_PAGE_ROWS = 200;
/** Some 6,000 tokens. */
export const PART_CHARACTERS = 24_000;
export const MAX_NAME_CHARACTERS = 200;
export const MORNING = '07:00';

/** Ready templates for a folder. The file comes last, so that all prompts share their opening. */
export const folderTemplates = {
  findings: {
    title: 'Code audit',
    text:
      'Audit the code below for bugs and security flaws. Each line begins with its number. For each ' +
      'finding give its file and line, what goes wrong, its severity and a fix, in a sentence or ' +
      'two. Leave style alone. If you find nothing, give an empty list.\n\n{{content}}',
  },
  audit: {
    title: 'Audit in prose',
    text:
      'Audit the code below for bugs and security flaws. For each finding give its severity, the ' +
      'function or statement, what goes wrong and a fix. Leave style alone. If you find nothing, ' +
      'say so.\n\nFile: {{path}}, lines {{lines}}\n\n{{content}}',
  },
  summary: {
    title: 'Summaries',
    text:
      'Summarise the text below in one paragraph, in its own language. Keep the names, figures ' +
      'and decisions that matter.\n\nFile: {{path}}\n\n{{content}}',
  },
  index: {
    title: 'Index entries',
    text:
      'Write an index entry for the document below. Reply with exactly three lines:\n' +
      'Title: a short title\nSummary: two or three sentences\n' +
      'Keywords: five to ten, separated by commas\n\nFile: {{path}}\n\n{{content}}',
  },
} as const;

const path = z.string().min(1);
const template = z.string().max(1_000_000);
const globs = z.array(z.string().min(1).max(1000)).max(100).default([]);

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

export const encodingLabel = z
  .string()
  .refine(isEncoding, 'Expected an encoding such as windows-1252, macintosh, shift_jis or gbk');

/** `encoding` is that of text which is neither UTF-8 nor marked as UTF-16. */
const file = z.object({ path, encoding: encodingLabel.optional() });
/** Of a workbook. By default, the first that has the template's columns. */
const sheet = z.string().optional();
const inParts = file.extend({
  template: template.default(folderTemplates.summary.text),
  partCharacters: z.int().min(100).default(PART_CHARACTERS),
});

const source = z.discriminatedUnion('kind', [
  inParts.extend({
    kind: z.literal('folder'),
    include: globs,
    exclude: globs,
    /** Reads only text files, and HTML with its markup. By default, so does the audit template. */
    asSource: z.boolean().optional(),
    /** A code audit: numbered source in, typed findings out. */
    findings: z.boolean().optional(),
    /** A Git commit, branch or tag. Only files that differ from it are read. */
    since: z.string().min(1).max(1000).optional(),
  }),
  inParts.extend({ kind: z.literal('document') }),
  file.extend({ kind: z.literal('table'), template: template.default('{{prompt}}'), sheet }),
  file.extend({ kind: z.literal('lines'), template: template.default('{{line}}') }),
  file.extend({ kind: z.literal('openai') }),
]);
export type Source = z.output<typeof source>;
export type SourceKind = Source['kind'];

export interface Inspection {
  kind: SourceKind;
  /** Those that a template can use. A table that can't be read has none, and its preview says why. */
  fields: string[];
  /** A workbook's. */
  sheets?: string[];
}

export function readsAsSource(folder: { template: string; asSource?: boolean }): boolean {
  return folder.asSource ?? folder.template === folderTemplates.audit.text;
}

/** In an OpenAI Batch file, these fill in what a request leaves out. */
export const requestSettings = z.object({
  systemPrompt: template.default(''),
  /** Reasoning and answer together. */
  maxTokens: z.int().positive().default(1024),
  reasoningEffort: reasoningEffort.default('low'),
  maxReasoningTokens: z.int().nonnegative().default(256),
  temperature: z.number().min(0).max(2).optional(),
  /** Each request's own seed comes from this and its id. */
  seed: z.int().default(0),
  /** Without one, answers are free text. It holds for every request, whatever the input. */
  answer: answerForm.optional(),
});
export type RequestSettings = z.output<typeof requestSettings>;

export const clockTime = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'Expected a time as HH:MM');

/** The first moment after `time` at which the local clock shows `clock`. */
export function nextClockTime(clock: string, time: number): number {
  const [hour, minute] = clock.split(':').map(Number);
  const today = new Date(time);
  const on = (day: number): number =>
    new Date(today.getFullYear(), today.getMonth(), day, hour, minute).getTime();
  return on(today.getDate()) > time ? on(today.getDate()) : on(today.getDate() + 1);
}

const schedule = z.object({
  /** Milliseconds since 1970. With one, the plan finishes the most requests by then. */
  deadline: z.number().nullable().default(null),
  /** Local times, which may span midnight. */
  hours: z.object({ from: clockTime, to: clockTime }).nullable().default(null),
  mainsOnly: z.boolean().default(false),
});
export type Schedule = z.output<typeof schedule>;

const name = z.string().trim().min(1).max(MAX_NAME_CHARACTERS);

export const jobSpec = z.object({
  model: z.string().min(1),
  source,
  settings: requestSettings.prefault({}),
  schedule: schedule.prefault({}),
  name: name.optional(),
  limits: numerics
    .extend({ memoryBytes: z.number().positive(), threads: z.int().positive() })
    .partial()
    .default({}),
  /** Results are kept in this file. The same requests with the same file are the same job. */
  output: path.optional(),
  /** Computes every answer, even one that an earlier job has. */
  fresh: z.boolean().optional(),
});
export type JobSpec = z.output<typeof jobSpec>;
export type JobSpecInput = z.input<typeof jobSpec>;

/** The first few of a list that may be long. */
export interface Listing {
  count: number;
  first: string[];
}

export function listedLines({ first, count }: Listing): string[] {
  const more = count - first.length;
  return more > 0 ? [...first, `and ${more.toLocaleString('en')} more`] : first;
}

export interface JobPreview {
  requests: number;
  /** Those that are answered already. The tokens and the forecast are for the rest. */
  reused: number;
  prompts: { customId: string; text: string }[];
  promptTokens: number;
  /** A large job's tokens are counted in a sample. */
  tokensEstimated: boolean;
  maxOutputTokens: number;
  /** Requests that will fail alone, each with its file and line. */
  problems: Listing;
  skipped: Listing;
  /** Null if no request can run. */
  forecast: Forecast | null;
}

export interface Forecast {
  projection: JobProjection;
  /** When the jobs ahead and the set hours next let it work. */
  startAt: number;
  finishAt: number;
  /** The deadline, or the coming morning. */
  checkpointAt: number;
  readyByCheckpoint: number;
  /** Requests that will not be ready by a deadline that is still to come. */
  pastDeadline: number;
  /** Too few of its answers have ended to tell how long the rest will be. Not set in a preview. */
  rough?: boolean;
}

export function startsLater({ startAt }: Forecast): boolean {
  return startAt > Date.now() + 1000;
}

export function describeMiss({ pastDeadline }: Forecast): string | undefined {
  const requests = `${pastDeadline.toLocaleString('en')} request${pastDeadline === 1 ? '' : 's'}`;
  return pastDeadline > 0 ? `The deadline will be missed, with ${requests} to go.` : undefined;
}

/** What an unfinished job is doing. `waiting` is a job whose turn it is, but that cannot run. */
export type JobState = 'queued' | 'running' | 'waiting' | 'paused' | 'cancelled' | 'done';

export interface JobSummary {
  id: string;
  name: string;
  model: string;
  state: JobState;
  /** Why it is waiting or paused. */
  reason: string | null;
  /** The reason is a fault, such as a missing drive, and not the schedule. */
  faulted: boolean;
  schedule: Schedule;
  /** The names of the columns that its typed answers fill. */
  answerColumns: string[];
  answerKind: AnswerForm['kind'] | null;
  /** The most tokens at which a typed answer was cut off, and so failed. */
  cutOffAt: number | null;
  requests: number;
  succeeded: number;
  failed: number;
  /** Of those that succeeded, the ones whose answers came from earlier jobs. */
  reused: number;
  canRunAgain: boolean;
  isAudit: boolean;
  createdAt: number;
  finishedAt: number | null;
  /** While it is in the queue. */
  forecast: Forecast | null;
}

export function describeCounts(job: Pick<JobSummary, 'requests' | 'succeeded' | 'failed'>): string {
  const [succeeded, requests, failed] = [job.succeeded, job.requests, job.failed].map((count) =>
    count.toLocaleString('en'),
  );
  return `${succeeded} of ${requests} answered${job.failed > 0 ? `, ${failed} failed` : ''}`;
}

export function describeReuse({ requests, reused, problems }: JobPreview): string {
  const toRun = requests - reused - problems.count;
  return `${reused.toLocaleString('en')} reused, ${toRun.toLocaleString('en')} to run`;
}

export type RequestState = 'pending' | 'running' | 'succeeded' | 'failed';

export interface ResultRow {
  position: number;
  customId: string;
  state: RequestState;
  /** A free answer that reached its token limit. */
  cutOff: boolean;
  /** For the input's columns. */
  inputCells: string[];
  /** The beginning of each; a failure's `answer` is its error. */
  prompt: string;
  answer: string;
  /** For the job's `answerColumns`. */
  answerCells: Cell[];
  outputTokens: number;
}

export interface ResultDetail extends ResultRow {
  /** The file and line that the request came from. */
  origin: string;
  reasoning: string;
  /** What a typed answer that failed had come to. */
  rejected: string;
  seed: number | null;
  promptTokens: number | null;
  finishReason: string | null;
  device: Device | 'cluster' | null;
  /** Null unless it was answered here. */
  trunk: Trunk | null;
}

export interface ThroughputPoint {
  time: number;
  promptTokensPerSecond: number;
  outputTokensPerSecond: number;
}

export const exportFormats = ['jsonl', 'csv', 'xlsx', 'markdown', 'sarif', 'cluster'] as const;
export type ExportFormat = (typeof exportFormats)[number];

/** Only an audit has a SARIF form. Any other job writes JSONL under that name too. */
export function formatOfPath(path: string, isAudit = false): ExportFormat {
  if (/\.csv$/i.test(path)) return 'csv';
  if (/\.xlsx$/i.test(path)) return 'xlsx';
  if (isAudit && /\.sarif$/i.test(path)) return 'sarif';
  return /\.(md|markdown)$/i.test(path) ? 'markdown' : 'jsonl';
}

const job = z.object({ job: z.string() });
const position = z.int().nonnegative();

export interface Exported {
  requests: number;
  /** Unfinished requests that a cluster cannot take. */
  leftOut: number;
}

export function describeLeftOut({ leftOut }: Exported): string {
  return `Left out: ${leftOut.toLocaleString('en')} for /v1/completions, which vLLM does not run in batches.`;
}

export const batchCalls = {
  /** What a path holds, going by its name; for a table, also its columns. */
  'batch.inspect': call(file.extend({ sheet })).returns<Inspection>(),
  /** Checks everything and stores nothing. */
  'batch.preview': call(jobSpec).returns<JobPreview>(),
  /** Reports the preview first. With `trial` the job pauses after its first few requests. */
  'batch.create': call(jobSpec.extend({ trial: z.boolean().default(false) })).returns<
    JobSummary,
    JobPreview
  >(),
  /** Makes a new job from the same input as it is now, with the same settings. */
  'batch.runAgain': call(job).returns<JobSummary>(),
  'batch.list': call(z.void()).returns<JobSummary[]>(),
  /** Reports each change, and resolves once the job has stopped or met a fault. */
  'batch.follow': call(job).returns<JobSummary, JobSummary>(),
  'batch.pause': call(job).returns(),
  'batch.resume': call(job).returns(),
  'batch.cancel': call(job).returns(),
  /** `maxTokens` raises the limit of those that failed. */
  'batch.retry': call(job.extend({ maxTokens: z.int().positive().optional() })).returns(),
  'batch.reschedule': call(job.extend({ schedule })).returns(),
  'batch.rename': call(job.extend({ name })).returns(),
  'batch.delete': call(job).returns(),
  /** The positions of the requests whose id, prompt or answer holds the text. */
  'batch.search': call(
    job.extend({
      text: z.string().max(1000),
      state: z.enum(['pending', 'succeeded', 'failed']).optional(),
    }),
  ).returns<number[]>(),
  'batch.rows': call(job.extend({ positions: z.array(position).max(MAX_PAGE_ROWS) })).returns<
    ResultRow[]
  >(),
  'batch.detail': call(job.extend({ position })).returns<ResultDetail>(),
  /** What was left out of the job's input, each with its reason. */
  'batch.skipped': call(job).returns<Listing>(),
  'batch.findings': call(job).returns<AuditReport>(),
  /** Later audits of the folder inherit this. */
  'batch.dismiss': call(
    job.extend({ finding: z.string().max(100), dismissed: z.boolean() }),
  ).returns(),
  /** Where its results so far were computed. */
  'batch.devices': call(job).returns<(Device | 'cluster')[]>(),
  'batch.throughput': call(job).returns<ThroughputPoint[]>(),
  /**
   * `cluster` writes the unfinished requests, naming `clusterModel` as their model. `keepsCopy`
   * is for a caller that has not asked the user about a file that is already there.
   */
  'batch.export': call(
    job.extend({
      path,
      format: z.enum(exportFormats),
      clusterModel: z.string().min(1).optional(),
      keepsCopy: z.boolean().optional(),
    }),
  ).returns<Exported>(),
  'batch.import': call(job.extend({ path })).returns<{ imported: number; alreadyDone: number }>(),
};

export type BatchEvents = {
  'batch.changed': JobSummary;
  'batch.deleted': { job: string };
};
