import { InvalidArgumentError } from 'commander';
import { readInputFile } from '../../batch/inputs/text-file';
import { TYPED_FILE_TEMPLATE } from '../../protocol/answer-form';
import { AUDIT_MAX_TOKENS } from '../../protocol/audit';
import {
  clockTime,
  encodingLabel,
  folderTemplates,
  nextClockTime,
  type Inspection,
  type JobSpecInput,
  type RequestSettings,
  type Schedule,
} from '../../protocol/batch';
import type { Numerics } from '../../protocol/gpu';
import { answerFormOf } from './answer-form';

export interface BatchOptions extends Partial<Numerics> {
  model: string;
  out: string;
  memory?: number;
  threads?: number;
  template?: string;
  templateFile?: string;
  preset?: keyof typeof folderTemplates;
  include?: string[];
  exclude?: string[];
  split?: number;
  asSource?: boolean;
  since?: string;
  encoding?: string;
  sheet?: string;
  system?: string;
  labels?: string[];
  schema?: string;
  maxTokens?: number;
  effort?: RequestSettings['reasoningEffort'];
  maxReasoningTokens?: number;
  temperature?: number;
  seed?: number;
  deadline?: number;
  hours?: Schedule['hours'];
  mainsOnly?: boolean;
  name?: string;
  fresh?: boolean;
  trial?: boolean;
  dryRun?: boolean;
}

function parseClock(text: string): string {
  const clock = clockTime.safeParse(text.trim().padStart(5, '0'));
  if (!clock.success) throw new InvalidArgumentError('Expected a 24-hour time such as 07:00.');
  return clock.data;
}

export function parseDeadline(text: string): number {
  return nextClockTime(parseClock(text), Date.now());
}

export function parseHours(text: string): Schedule['hours'] {
  const times = text.split('-');
  if (times.length !== 2) throw new InvalidArgumentError('Expected hours such as 22:00-07:00.');
  return { from: parseClock(times[0]!), to: parseClock(times[1]!) };
}

export function parseEncoding(text: string): string {
  const { error } = encodingLabel.safeParse(text);
  if (error) throw new InvalidArgumentError(`${error.issues[0]!.message}.`);
  return text;
}

/** Refuses options that don't apply to this input, rather than run a long job without them. */
function refuseMisfits({ kind, sheets }: Inspection, options: BatchOptions): void {
  const given = (names: (keyof BatchOptions)[]): string | undefined =>
    names
      .find((name) => options[name] !== undefined)
      ?.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`);
  const partOption = kind !== 'folder' && kind !== 'document' && given(['preset', 'split']);
  if (partOption) throw new Error(`--${partOption} applies only to a folder or a document.`);
  if (!sheets && given(['sheet'])) throw new Error('--sheet applies only to a workbook.');
  const folderOption = kind !== 'folder' && given(['include', 'exclude', 'asSource', 'since']);
  if (folderOption) throw new Error(`--${folderOption} applies only to a folder.`);
  if (options.preset === 'findings') {
    if (kind !== 'folder') throw new Error('--preset findings applies only to a folder.');
    const formOption = given(['labels', 'schema']);
    if (formOption) throw new Error(`--${formOption} does not apply to --preset findings.`);
  }
  const promptOption = kind === 'openai' && given(['template', 'templateFile', 'system']);
  if (promptOption) throw new Error(`--${promptOption} does not apply to OpenAI Batch JSONL.`);
}

async function templateOf({
  template,
  templateFile,
  preset,
  encoding,
}: BatchOptions): Promise<string | undefined> {
  if (templateFile) return (await readInputFile(templateFile, encoding)).trimEnd();
  return preset ? folderTemplates[preset].text : template;
}

export async function jobSpec(
  path: string,
  inspection: Inspection,
  options: BatchOptions,
): Promise<JobSpecInput> {
  refuseMisfits(inspection, options);
  const { kind } = inspection;
  const { include, exclude, split, maxTokens, maxReasoningTokens, temperature, seed } = options;
  const { memory, threads, device, trunk, asSource, encoding, sheet } = options;
  const answer = await answerFormOf(options);
  const findings = options.preset === 'findings';
  const overFiles = kind === 'folder' || kind === 'document';
  const template =
    (await templateOf(options)) ?? (answer && overFiles ? TYPED_FILE_TEMPLATE : undefined);
  return {
    model: options.model,
    name: options.name,
    output: options.out,
    fresh: options.fresh,
    source: {
      kind,
      path,
      template,
      include,
      exclude,
      partCharacters: split,
      asSource,
      findings,
      since: options.since,
      encoding,
      sheet,
    },
    settings: {
      systemPrompt: options.system,
      // Reasoning would cost a label hundreds of steps, so there it has to be asked for.
      reasoningEffort:
        options.effort ?? (options.labels && !maxReasoningTokens ? 'none' : undefined),
      answer,
      maxTokens: maxTokens ?? (findings ? AUDIT_MAX_TOKENS : undefined),
      maxReasoningTokens,
      temperature,
      seed,
    },
    schedule: { deadline: options.deadline, hours: options.hours, mainsOnly: options.mainsOnly },
    limits: { memoryBytes: memory, threads, device, trunk },
  };
}
