import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Choices } from '../../completion/choices';
import { CHAT_URL, TEXT_URL } from '../../completion/openai-request';
import type { ModelsService } from '../../models/service';
import { toApiError, type ApiError } from '../errors';
import { hangUpSignal } from '../http/hang-up';
import { EventStream, SlowJson } from '../http/slow-response';
import type { Listener, Question } from './answer';
import { Chunks, wholeBody } from './bodies';
import type { OpenRequests } from './open-requests';
import { parseLiveRequest, type LiveRequest } from './request';

export interface Dependencies {
  models: ModelsService;
  requests: OpenRequests;
  log: (line: string) => void;
}

interface Writer {
  add: Listener;
  end: (choices: Choices) => void;
  fail: (error: ApiError) => void;
}

function streamWriter(reply: FastifyReply, question: Question): Writer {
  const stream = new EventStream(reply);
  const chunks = new Chunks(question);
  stream.send(chunks.opening());
  return {
    add: (addition, index) => stream.send(chunks.adding(addition, index)),
    end(choices) {
      stream.send(chunks.closing(choices));
      stream.end();
    },
    fail: (error) => stream.fail(error),
  };
}

function wholeWriter(reply: FastifyReply, question: Question): Writer {
  const json = new SlowJson(reply);
  return {
    add: () => undefined,
    end: (choices) => json.end(wholeBody(question, choices)),
    fail: (error) => json.fail(error),
  };
}

async function respond(
  { requests, log }: Dependencies,
  request: LiveRequest,
  reply: FastifyReply,
): Promise<void> {
  const signal = hangUpSignal(reply);
  let writer: Writer | undefined;
  const begin = (question: Question): Writer['add'] => {
    writer = (request.stream ? streamWriter : wholeWriter)(reply, question);
    return writer.add;
  };
  try {
    const choices = await requests.answer(request, { signal, begin });
    if (!signal.aborted) writer?.end(choices);
  } catch (thrown) {
    if (signal.aborted) return;
    if (!writer) throw thrown;
    const error = toApiError(thrown);
    log(`POST ${request.url} failed: ${error.message}`);
    writer.fail(error);
  }
}

export function addCompletionRoutes(server: FastifyInstance, dependencies: Dependencies): void {
  for (const url of [CHAT_URL, TEXT_URL]) {
    server.post(url, ({ body }, reply) =>
      respond(dependencies, parseLiveRequest(url, body), reply),
    );
  }
}
