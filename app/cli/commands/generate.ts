import { InvalidArgumentError, Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import { labelOf, sourcesOf } from '../../protocol/passages';
import type { CallInput } from '../../protocol/client';
import type { GenerationStatus } from '../../protocol/engine';
import type { Numerics } from '../../protocol/gpu';
import {
  EFFORT_NAMES,
  type Generated,
  type GenerateProgress,
  type ReasoningEffort,
} from '../../protocol/text';
import { deviceOption, requireDevice, trunkOption } from '../numerics';
import { integerParser, numberParser, parsePath, parseSize } from '../options';
import {
  clearProgress,
  oneLine,
  outputClosed,
  printNote,
  printResult,
  showProgress,
} from '../output';
import { withSession } from '../session';

/** A chat ends by itself, but plain text may go on for ever. */
const DEFAULT_TOKENS = { chat: 8192, plain: 256 };
const MAX_THREADS = 256;

type Request = CallInput<'text.generate'>;

interface Options extends Partial<Numerics> {
  model: string;
  chat?: string;
  prompt?: string;
  ids?: number[];
  system?: string;
  collection?: string;
  effort: ReasoningEffort;
  maxTokens?: number;
  maxReasoningTokens?: number;
  stop?: string[];
  temperature?: number;
  topP?: number;
  seed?: number;
  memory?: number;
  threads?: number;
  expertCache?: number;
  logits?: string;
  json?: boolean;
}

function parseIds(list: string): number[] {
  return list.split(',').map((id) => {
    if (/^\s*\d{1,15}\s*$/.test(id)) return Number(id);
    throw new InvalidArgumentError(`"${id}" is not a token id. Expected a list such as 1,2,3.`);
  });
}

function collectStops(stop: string, earlier: string[] = []): string[] {
  if (stop === '') throw new InvalidArgumentError('Expected some text.');
  return [...earlier, stop];
}

function chosenInput({ chat, system, effort, collection, prompt, ids }: Options): Request['input'] {
  if (chat !== undefined) return { chat, system, effort, collection };
  if (prompt !== undefined) return { prompt };
  if (ids !== undefined) return { ids };
  throw new Error('Give one of --chat, --prompt and --ids.');
}

function toRequest(options: Options): Request {
  const { model, maxReasoningTokens, stop, temperature, topP, seed, threads } = options;
  const { memory, expertCache, device, trunk } = options;
  const input = chosenInput(options);
  return {
    model,
    input,
    maxTokens: options.maxTokens ?? DEFAULT_TOKENS['chat' in input ? 'chat' : 'plain'],
    maxReasoningTokens,
    stop,
    sampling: { temperature, topP, seed },
    limits: { memoryBytes: memory, threads, expertCacheBytes: expertCache, device, trunk },
    logitsFile: options.logits,
  };
}

function showStatus(status: GenerationStatus): void {
  if (status.phase === 'queued') showProgress('Waiting for the engine');
  if (status.phase === 'waiting-for-drive') printNote(`Waiting for the drive ${status.folder}`);
  if (status.phase === 'prompt') {
    const left = prettyMs(Math.ceil(status.secondsLeft) * 1000);
    showProgress(`Reading ${status.promptTokens} tokens, ${left} left`, status.fraction);
  }
}

/** Streams the reasoning to standard error and the answer to standard output. */
class ReplyPrinter {
  private midLine?: NodeJS.WriteStream;

  print({ reasoning, text }: { reasoning: string; text: string }): void {
    if (reasoning) this.write(process.stderr, reasoning);
    if (text) this.write(process.stdout, text);
  }

  endLine(): void {
    this.midLine?.write('\n');
    this.midLine = undefined;
  }

  private write(stream: NodeJS.WriteStream, text: string): void {
    clearProgress();
    if (this.midLine !== stream) this.endLine();
    // A model's text must not drive the terminal.
    stream.write(stream.isTTY ? text.replace(/[^\P{Cc}\n\t]/gu, '') : text);
    this.midLine = stream;
  }
}

function summary({ ids, finish, seed, stats }: Generated): string {
  const parts = [`${ids.length} tokens${finish === 'length' ? ' (the limit)' : ''}`];
  if (stats) {
    if (stats.tokensPerSecond > 0) parts.push(`${stats.tokensPerSecond.toFixed(2)} tokens/s`);
    if (stats.tokensPerStep) parts.push(`${stats.tokensPerStep.toFixed(1)} a step`);
    parts.push(
      `first after ${prettyMs(stats.secondsToFirstToken * 1000)}`,
      `${prettyBytes(stats.bytesRead)} read`,
    );
  }
  return [...parts, `seed ${seed}`].join(', ');
}

function printSources({ text, passages }: Generated): void {
  if (!passages) return;
  const sources = sourcesOf(text, passages);
  printResult([`\n${sources.title}:`, ...sources.passages.map(labelOf).map(oneLine)].join('\n'));
}

async function generate(options: Options): Promise<void> {
  const request = toRequest(options);
  const printer = new ReplyPrinter();
  const onProgress = (progress: GenerateProgress): void => {
    if ('status' in progress) showStatus(progress.status);
    else if ('note' in progress) printNote(progress.note);
    else if (!options.json) printer.print(progress);
  };
  const generated = await withSession(async (session) => {
    await requireDevice(session, options.device);
    const signal = AbortSignal.any([session.signal, outputClosed]);
    return session.client.call('text.generate', request, { signal, onProgress });
  }).finally(() => printer.endLine());
  if (outputClosed.aborted) return;
  if (options.json) {
    printResult(JSON.stringify(generated));
  } else {
    printSources(generated);
    printNote(summary(generated));
  }
  if (generated.finish === 'aborted') throw new Error('The engine stopped before the reply ended.');
}

export function addGenerateCommands(program: Command): void {
  const notChat = ['prompt', 'ids'];
  const { chat, plain } = DEFAULT_TOKENS;
  program
    .command('generate')
    .description('answer one message, or continue some text')
    .requiredOption('--model <name>', 'an installed model')
    .addOption(new Option('--chat <text>', 'a message to answer').conflicts(notChat))
    .addOption(new Option('--prompt <text>', 'text to continue').conflicts('ids'))
    .option('--ids <1,2,3>', 'token ids to continue', parseIds)
    .addOption(new Option('--system <text>', 'a system prompt for --chat').conflicts(notChat))
    .addOption(
      new Option('--collection <name>', 'answer --chat from its documents').conflicts(notChat),
    )
    .addOption(
      new Option('--effort <level>', 'how much to reason for --chat')
        .choices(EFFORT_NAMES)
        .default('low')
        .conflicts(notChat),
    )
    .option('--max-tokens <n>', `(default: ${chat} for --chat, else ${plain})`, integerParser(0))
    .option('--max-reasoning-tokens <n>', 'end the reasoning after this many', integerParser(0))
    .option('--stop <text>', 'end the answer before this text; may be repeated', collectStops)
    .option('--temperature <t>', "0 is greedy (default: the model's)", numberParser(0))
    .option('--top-p <p>', "(default: the model's)", numberParser(0, 1))
    .option('--seed <n>', 'the same seed gives the same text', integerParser(0))
    .option('--memory <size>', 'the memory budget, such as 8GB', parseSize)
    .option('--threads <n>', 'threads to compute on', integerParser(1, MAX_THREADS))
    .option('--expert-cache <size>', 'the most to keep of experts between steps', parseSize)
    .addOption(deviceOption())
    .addOption(trunkOption())
    .option('--logits <file>', 'write a row of little-endian float32 per prompt token', parsePath)
    .option('--json', 'print one object with ids, text, reasoning and stats')
    .action(generate);
}
