import { randomUUID } from 'node:crypto';
import {
  offeredTools,
  reasoningOf,
  sampledIds,
  textParts,
  type ChatMessage,
  type ChatOptions,
} from '../messages';
import type { Tokenizer } from '../tokenizer';
import { InvalidInput, type ContextLimit } from '../validation';
import { withFormatRequest } from './format-request';
import { StandardReplyParser, type Markup } from './reply-parser';
import { SHORTEST_CHAT, TemplateRunner } from './template-runner';

/** Stands on both sides of a message's number where its sampled ids belong. */
const SAMPLED = randomUUID();

/** A template may open a past turn otherwise than it did when that turn was sampled. */
function openedWith(history: string, generationPrompt: string): string {
  const header = history.lastIndexOf(generationPrompt.split('<think>')[0]!);
  return header < 0 ? history : history.slice(0, header) + generationPrompt;
}

/** Templates write arguments with `tojson`, which would quote a string a second time. */
function argumentsObject(given: unknown): unknown {
  try {
    return typeof given === 'string' ? JSON.parse(given || '{}') : (given ?? {});
  } catch {
    return given;
  }
}

interface Turn {
  role: string;
  content: string;
  tool_calls?: { function: object }[];
}

function templateMessage(message: ChatMessage): Turn & Record<string, unknown> {
  const { role, name, tool_call_id } = message;
  const calls = message.tool_calls?.map(({ id, function: called }) => ({
    id,
    type: 'function',
    function: { name: called.name, arguments: argumentsObject(called.arguments) },
  }));
  return {
    role,
    content: textParts(message).join(''),
    name: name ?? undefined,
    reasoning_content: reasoningOf(message) || undefined,
    tool_calls: calls?.length ? calls : undefined,
    tool_call_id: tool_call_id ?? undefined,
  };
}

/** A model's Jinja chat template. */
export class ChatTemplate {
  private readonly runner: TemplateRunner;

  constructor(
    private readonly source: string,
    private readonly specialTokens: Record<string, string | undefined>,
    private readonly tokenizer: Tokenizer,
    private readonly markup: Markup,
    private readonly context?: ContextLimit,
  ) {
    this.runner = new TemplateRunner(source);
  }

  async render(messages: readonly ChatMessage[], options: ChatOptions): Promise<number[]> {
    this.refuseUnsupported(options);
    const sampled = messages.map((message) => sampledIds(message, options));
    const turns = withFormatRequest(messages, options).map((message, index) =>
      sampled[index]
        ? { role: 'assistant', content: `${SAMPLED}${index}${SAMPLED}` }
        : templateMessage(message),
    );
    const pieces = (await this.fill(turns, options)).split(SAMPLED);
    const opening = pieces.length > 1 ? await this.generationPrompt(options) : '';
    const ids: number[][] = [];
    for (let at = 0; at + 1 < pieces.length; at += 2) {
      const prompt = await this.encode(openedWith(pieces[at]!, opening));
      ids.push(prompt, this.closed(prompt, sampled[Number(pieces[at + 1])]!));
    }
    ids.push(await this.encode(pieces.at(-1)!));
    return ids.flat();
  }

  private encode(markup: string): Promise<number[]> {
    return this.tokenizer.encode([markup], { context: this.context });
  }

  private refuseUnsupported({ tools, tool_choice }: ChatOptions): void {
    if (tool_choice === 'required' && !tools?.length) {
      throw new InvalidInput('It needs tools', 'tool_choice');
    }
    if (!offeredTools({ tools, tool_choice }) || /\btools\b/.test(this.source)) return;
    throw new InvalidInput("This model's chat template has no way to express it", 'tools');
  }

  private closed(prompt: number[], reply: readonly number[]): number[] {
    const parser = new StandardReplyParser(this.markup, prompt);
    for (const id of reply) parser.push(id);
    return [...reply, ...parser.missingTags()];
  }

  private async generationPrompt(options: ChatOptions): Promise<string> {
    const without = await this.fill(SHORTEST_CHAT, { ...options, add_generation_prompt: false });
    const whole = await this.fill(SHORTEST_CHAT, { ...options, add_generation_prompt: true });
    return whole.slice(without.length);
  }

  private fill(messages: Turn[], options: ChatOptions): Promise<string> {
    const { thinking = true, add_generation_prompt = true, now = Date.now() } = options;
    const variables = {
      ...(this.guarded(options.variables) as object | undefined),
      ...this.specialTokens,
      messages: messages.map((message) => this.withCalls(this.guarded(message) as Turn)),
      tools: this.guarded(offeredTools(options) ?? null),
      add_generation_prompt,
      enable_thinking: thinking,
    };
    return this.runner.render({ variables, now }, options.signal);
  }

  /** Granite's template leaves out past calls, and expects them in the text, as it wrote them. */
  private withCalls(turn: Turn): Turn {
    const tag = /<\|?tool_call\|?>/.exec(this.source)?.[0];
    if (!turn.tool_calls || !tag || /\btool_calls\b/.test(this.source)) return turn;
    const calls = turn.tool_calls.map((call) => JSON.stringify(call.function));
    const written = this.source.includes('</tool_call>')
      ? calls.map((call) => `${tag}\n${call}\n</tool_call>`).join('\n')
      : `${tag}[${calls.join(', ')}]`;
    return { ...turn, content: turn.content + written };
  }

  /** A copy in which no key or value can become a control token. */
  private guarded(value: unknown): unknown {
    if (typeof value === 'string') return this.tokenizer.guard(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.guarded(item));
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    return Object.fromEntries(
      members.map(([key, member]) => [this.tokenizer.guard(key), this.guarded(member)]),
    );
  }
}
