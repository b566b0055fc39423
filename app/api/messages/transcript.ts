import { isObject, tryJson, type JsonObject } from '../../base/json';
import type { Choices } from '../../completion/choices';
import type { Completion } from '../../completion/complete';
import { newId } from '../../completion/openai-response';
import type { Reply, ToolCall } from '../../text/model-text';
import type { Question } from '../answers/answer';
import { typedEvent, type Transcript } from '../answers/dialect';
import type { ApiError } from '../errors';
import { anthropicError } from './errors';

/** Clients drop thinking that has none. Nothing checks it. */
const SIGNATURE = Buffer.from('tributary').toString('base64');

/** A block's input is an object, even if the model wrote none. */
function inputOf({ arguments: written }: ToolCall): JsonObject {
  const input = tryJson(written);
  return isObject(input) ? input : { invalid_arguments: written };
}

export class MessageTranscript implements Transcript {
  private readonly id = newId('msg_');
  private readonly blocks: JsonObject[] = [];
  /** The type of the last block, while it can grow. */
  private open: 'thinking' | 'text' | null = null;

  constructor(
    private readonly question: Question,
    private readonly hidesThinking: boolean,
  ) {}

  opening(): string {
    const usage = { input_tokens: this.question.prepared.prompt.length, output_tokens: 0 };
    const message = this.message({ stop_reason: null, stop_sequence: null, usage });
    return typedEvent('message_start', { message });
  }

  adding({ reasoning, answer, toolCalls }: Reply): string {
    return [
      reasoning && this.write('thinking', this.hidesThinking ? '' : reasoning),
      answer && this.write('text', answer),
      ...toolCalls.map((call) => this.call(call)),
    ].join('');
  }

  idle(): string {
    return typedEvent('ping');
  }

  closing([reply]: Choices): string {
    const { usage, ...delta } = this.ending(reply);
    return (
      this.close() + typedEvent('message_delta', { delta, usage }) + typedEvent('message_stop')
    );
  }

  failing(error: ApiError): string {
    return typedEvent('error', anthropicError(error));
  }

  whole([reply]: Choices): object {
    this.adding(reply);
    return this.message(this.ending(reply));
  }

  private message(ending: object): object {
    const model = this.question.model.name;
    return {
      id: this.id,
      type: 'message',
      role: 'assistant',
      model,
      content: this.blocks,
      ...ending,
    };
  }

  private ending(reply: Completion): JsonObject {
    const reused = reply.stats?.reusedTokens ?? 0;
    return {
      stop_reason: this.stopReason(reply),
      stop_sequence: reply.stopString,
      usage: {
        input_tokens: this.question.prepared.prompt.length - reused,
        cache_read_input_tokens: reused,
        cache_creation_input_tokens: 0,
        output_tokens: reply.ids.length,
      },
    };
  }

  private stopReason({ finish, stopString, ids }: Completion): string {
    if (finish === 'tool_calls') return 'tool_use';
    if (finish === 'stop') return stopString === null ? 'end_turn' : 'stop_sequence';
    const isAtLimit = ids.length >= this.question.prepared.maxTokens;
    return isAtLimit ? 'max_tokens' : 'model_context_window_exceeded';
  }

  private write(type: 'thinking' | 'text', text: string): string {
    let events = '';
    if (this.open !== type) {
      const signed = type === 'thinking' && { signature: '' };
      events = this.start({ type, [type]: '', ...signed });
      Object.assign(this.blocks.at(-1)!, signed && { signature: SIGNATURE });
      this.open = type;
    }
    (this.blocks.at(-1)![type] as string) += text;
    return events + (text && this.delta({ type: `${type}_delta`, [type]: text }));
  }

  private call(call: ToolCall): string {
    const input = inputOf(call);
    const events = this.start({
      type: 'tool_use',
      id: newId('toolu_'),
      name: call.name,
      input: {},
    });
    this.blocks.at(-1)!.input = input;
    const delta = this.delta({ type: 'input_json_delta', partial_json: JSON.stringify(input) });
    return events + delta + this.event('content_block_stop');
  }

  private start(block: JsonObject): string {
    const closed = this.close();
    this.blocks.push(block);
    return closed + this.event('content_block_start', { content_block: block });
  }

  private close(): string {
    const { open } = this;
    this.open = null;
    if (open === null) return '';
    const signed = open === 'thinking' && { type: 'signature_delta', signature: SIGNATURE };
    return (signed ? this.delta(signed) : '') + this.event('content_block_stop');
  }

  private delta(delta: object): string {
    return this.event('content_block_delta', { delta });
  }

  private event(type: string, fields?: object): string {
    return typedEvent(type, { index: this.blocks.length - 1, ...fields });
  }
}
