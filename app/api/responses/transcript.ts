import type { JsonObject } from '../../base/json';
import type { Choices } from '../../completion/choices';
import type { Completion } from '../../completion/complete';
import { newId } from '../../completion/openai-response';
import type { Reply, ToolCall } from '../../text/model-text';
import type { Question } from '../answers/answer';
import { typedEvent, type Transcript } from '../answers/dialect';
import type { ApiError } from '../errors';
import type { ResponsesBody } from './request';
import type { ResponseObject } from './stored-responses';
import { flatName, functionsOf } from './translate';

/** How one kind of text stands in an item, and what its events are called. */
interface TextKind {
  blank: () => JsonObject;
  list: 'content' | 'summary';
  part: JsonObject;
  partEvent: string;
  textEvent: string;
}

const blankReasoning = (): JsonObject => ({ id: newId('rs_'), type: 'reasoning', summary: [] });

const ANSWER: TextKind = {
  blank: () => ({ id: newId('msg_'), type: 'message', role: 'assistant', status: 'in_progress' }),
  list: 'content',
  part: { type: 'output_text', annotations: [], logprobs: [] },
  partEvent: 'content_part',
  textEvent: 'output_text',
};
const REASONING: TextKind = {
  blank: blankReasoning,
  list: 'content',
  part: { type: 'reasoning_text' },
  partEvent: 'content_part',
  textEvent: 'reasoning_text',
};
/** Clients that ask for a summary show only that, so the reasoning stands in for it. */
const SUMMARY: TextKind = {
  blank: blankReasoning,
  list: 'summary',
  part: { type: 'summary_text' },
  partEvent: 'reasoning_summary_part',
  textEvent: 'reasoning_summary_text',
};

export class ResponseTranscript implements Transcript {
  private readonly id = newId('resp_');
  private readonly createdAt = Math.floor(Date.now() / 1000);
  private readonly output: JsonObject[] = [];
  /** The text of the last item, while it can grow. */
  private open: { kind: TextKind; part: { text: string } } | null = null;
  private sequenceNumber = 0;

  constructor(
    private readonly question: Question,
    private readonly body: ResponsesBody,
    private readonly onResponse: (response: ResponseObject) => void,
  ) {}

  opening(): string {
    return this.event('created', { response: this.response() }) + this.idle();
  }

  adding({ reasoning, answer, toolCalls }: Reply): string {
    const { summary } = this.body.reasoning ?? {};
    return [
      reasoning && this.write(summary && summary !== 'none' ? SUMMARY : REASONING, reasoning),
      answer && this.write(ANSWER, answer),
      ...toolCalls.map((call) => this.call(call)),
    ].join('');
  }

  /** An event, because Codex does not count a comment as a sign of life. */
  idle(): string {
    return this.event('in_progress', { response: this.response() });
  }

  closing([reply]: Choices): string {
    const status = statusOf(reply);
    return this.close(status) + this.event(status, { response: this.finish(reply) });
  }

  /** Agents read the first event. OpenAI's own clients raise only on the second. */
  failing({ code, message, param, body }: ApiError): string {
    const response = this.response({ status: 'failed', error: { code, message } });
    const failed = this.event('failed', { response });
    const fields = { sequence_number: this.sequenceNumber++, code, message, param, ...body };
    return failed + typedEvent('error', fields);
  }

  whole([reply]: Choices): object {
    this.adding(reply);
    this.close(statusOf(reply));
    return this.finish(reply);
  }

  private finish(reply: Completion): object {
    const promptTokens = this.question.prepared.prompt.length;
    const response = this.response({
      status: statusOf(reply),
      incomplete_details: reply.finish === 'length' ? { reason: 'max_output_tokens' } : null,
      usage: {
        input_tokens: promptTokens,
        input_tokens_details: {
          cached_tokens: reply.stats?.reusedTokens ?? 0,
          cache_write_tokens: 0,
        },
        output_tokens: reply.ids.length,
        output_tokens_details: { reasoning_tokens: reply.reasoningTokens },
        total_tokens: promptTokens + reply.ids.length,
      },
    });
    this.onResponse(response as ResponseObject);
    return response;
  }

  private response(ending: object = {}): object {
    const { body, question } = this;
    return {
      id: this.id,
      object: 'response',
      created_at: this.createdAt,
      status: 'in_progress',
      model: question.model.name,
      output: this.output,
      error: null,
      incomplete_details: null,
      usage: null,
      instructions: body.instructions ?? null,
      previous_response_id: body.previous_response_id ?? null,
      tools: body.tools ?? [],
      tool_choice: body.tool_choice ?? 'auto',
      parallel_tool_calls: body.parallel_tool_calls ?? true,
      reasoning: body.reasoning ?? null,
      text: { format: body.text?.format ?? { type: 'text' } },
      temperature: question.prepared.sampling.temperature,
      top_p: question.prepared.sampling.topP,
      max_output_tokens: body.max_output_tokens ?? null,
      truncation: 'disabled',
      store: body.store ?? true,
      metadata: body.metadata ?? {},
      ...ending,
    };
  }

  private write(kind: TextKind, delta: string): string {
    let events = '';
    if (this.open?.kind !== kind) {
      const parts: object[] = [];
      const part = { ...kind.part, text: '' };
      events = this.start({ ...kind.blank(), [kind.list]: parts });
      parts.push(part);
      this.open = { kind, part };
      events += this.textEvent(`${kind.partEvent}.added`, { part });
    }
    this.open.part.text += delta;
    return events + this.textEvent(`${kind.textEvent}.delta`, { delta, logprobs: [] });
  }

  private call({ name: written, arguments: given }: ToolCall): string {
    const tool = functionsOf(this.body).find((each) => flatName(each) === written);
    const name = tool?.name ?? written;
    const ids = { id: newId('fc_'), call_id: newId('call_') };
    const item = { type: 'function_call', ...ids, name, namespace: tool?.namespace, arguments: '' };
    const started = this.start(Object.assign(item, { status: 'in_progress' }));
    Object.assign(item, { arguments: given, status: 'completed' });
    return [
      started,
      this.itemEvent('function_call_arguments.delta', { item_id: item.id, delta: given }),
      this.itemEvent('function_call_arguments.done', { item_id: item.id, name, arguments: given }),
      this.itemEvent('output_item.done', { item }),
    ].join('');
  }

  private start(item: JsonObject): string {
    const closed = this.close('completed');
    this.output.push(item);
    return closed + this.itemEvent('output_item.added', { item });
  }

  private close(status: string): string {
    if (!this.open) return '';
    const { kind, part } = this.open;
    const item = this.output.at(-1)!;
    if (kind === ANSWER) item.status = status;
    const events = [
      this.textEvent(`${kind.textEvent}.done`, { text: part.text, logprobs: [] }),
      this.textEvent(`${kind.partEvent}.done`, { part }),
      this.itemEvent('output_item.done', { item }),
    ];
    this.open = null;
    return events.join('');
  }

  private textEvent(name: string, fields: object): string {
    const place = { item_id: this.output.at(-1)!.id, [`${this.open!.kind.list}_index`]: 0 };
    return this.itemEvent(name, { ...place, ...fields });
  }

  private itemEvent(name: string, fields: object): string {
    return this.event(name, { output_index: this.output.length - 1, ...fields });
  }

  private event(name: string, fields: object): string {
    return typedEvent(`response.${name}`, { sequence_number: this.sequenceNumber++, ...fields });
  }
}

function statusOf({ finish }: Completion): 'completed' | 'incomplete' {
  return finish === 'length' ? 'incomplete' : 'completed';
}
