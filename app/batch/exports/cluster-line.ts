import { CHAT_URL, type OpenAiRequest } from '../../completion/openai-request';
import type { AnswerForm } from '../../protocol/answer-form';
import type { RequestedCall } from '../../text/messages';
import type { StoredRequest } from '../storage/requests';

type ChatBody = Extract<OpenAiRequest, { url: typeof CHAT_URL }>['body'];

function withoutNulls<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) as Fields;
}

/** K3's renderer matches a result to `NAME:INDEX` as it does to a call's own id. */
function fullCall(
  { id, function: { name, arguments: given } }: RequestedCall,
  index: number,
): object {
  const text = typeof given === 'string' ? given : JSON.stringify(given ?? {});
  return { id: id ?? `${name}:${index}`, type: 'function', function: { name, arguments: text } };
}

/** vLLM is stricter than we are, and one line that it cannot read stops its whole batch. */
function strictBody(body: ChatBody): object {
  const { messages, tools, response_format: format } = body;
  return {
    ...withoutNulls(body),
    messages: messages.map((message) => ({
      ...withoutNulls(message),
      content: message.content ?? '',
      tool_calls: message.tool_calls?.map(fullCall),
    })),
    ...(!tools?.length && { tools: undefined, tool_choice: undefined }),
    ...(body.top_p === 0 && { top_p: undefined, temperature: 0 }),
    ...(format?.type === 'json_schema' && {
      response_format: { ...format, json_schema: { name: 'answer', ...format.json_schema } },
    }),
    user: undefined,
    // The model runner that vLLM uses for K3 refuses a request with a reasoning cap.
    thinking_token_budget: undefined,
  };
}

function constraintOf(form: AnswerForm): object {
  return form.kind === 'labels'
    ? { response_format: undefined, structured_outputs: { choice: form.labels } }
    : {
        response_format: {
          type: 'json_schema',
          json_schema: { name: 'answer', schema: form.schema },
        },
      };
}

/** Half of a surrogate pair is valid JSON to JavaScript, but not to vLLM's parser. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? Buffer.from(value).toString() : value;
}

/**
 * A line for vLLM's batch runner, which takes only chats. Its id names the job: most jobs have a
 * "row-1", and one job's answers must never be imported into another. With no `model`, vLLM uses
 * the one that it has loaded.
 */
export function clusterLine(
  job: string,
  request: StoredRequest,
  model: string | undefined,
  form: AnswerForm | null = null,
): string | undefined {
  if (request.url !== CHAT_URL) return undefined;
  const body = {
    ...strictBody(JSON.parse(request.body) as ChatBody),
    ...(form && constraintOf(form)),
    model,
  };
  const line = { custom_id: `${job}/${request.customId}`, method: 'POST', url: CHAT_URL, body };
  return `${JSON.stringify(line, wellFormed)}\n`;
}
