import type { Command } from 'commander';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { errorMessage } from '../../protocol/messages';
import { renderEncoderArguments } from '../../text/deepseek/encoder-arguments';
import { loadModelText } from '../../text/load';
import { chatMessage, chatOptions } from '../../text/messages';
import type { ModelText } from '../../text/model-text';
import { parseWith } from '../../text/validation';
import { interrupted } from '../interrupt';
import { parsePath } from '../options';
import { outputClosed, printResult } from '../output';

const chatLine = z.object({ messages: z.array(chatMessage), options: chatOptions.nullish() });
const textLine = z.object({ text: z.string('Expected a string, or "messages" in its place') });

function encodeLine(text: ModelText, line: string): Promise<number[]> {
  const json = JSON.parse(line) as {
    messages?: unknown;
    options?: { thinking_mode?: unknown };
  } | null;
  if (json?.messages == null) return text.encode(parseWith(textLine, json).text);
  if (json.options?.thinking_mode !== undefined) return renderEncoderArguments(text, json);
  const { messages, options } = parseWith(chatLine, json);
  return text.renderChat(messages, options ?? {});
}

async function tokenize({ from }: { from: string }): Promise<void> {
  const text = await loadModelText(from);
  const signal = AbortSignal.any([interrupted, outputClosed]);
  for await (const line of createInterface({ input: process.stdin, signal })) {
    // Trimming also drops a byte-order mark.
    const json = line.trim();
    if (json === '') continue;
    try {
      printResult(JSON.stringify({ ids: await encodeLine(text, json) }));
    } catch (error) {
      printResult(JSON.stringify({ error: errorMessage(error) }));
    }
  }
}

export function addTokenizeCommands(program: Command): void {
  program
    .command('tokenize')
    .summary('turn text or chats into token ids')
    .description(
      'Reads a line of JSON at a time from standard input, {"text"} or {"messages", "options"}, ' +
        'and answers each with {"ids"} or {"error"}.',
    )
    .requiredOption('--from <folder>', "a folder with a model's tokenizer files", parsePath)
    .action(tokenize);
}
