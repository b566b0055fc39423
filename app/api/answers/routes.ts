import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { toApiError, type ApiError } from '../errors';
import { errorBodyFor } from '../http/error-body';
import { hangUpSignal } from '../http/hang-up';
import { EventStream, SlowJson } from '../http/slow-response';
import type { Choices } from '../../completion/choices';
import type { Listener, Question } from './answer';
import type { Dialect, Transcript, Translation } from './dialect';
import type { OpenRequests } from './open-requests';
import type { Origin } from './request-log';

export interface Dependencies {
  requests: OpenRequests;
  log: (line: string) => void;
}

interface Writer {
  add: Listener;
  end: (choices: Choices) => void;
  fail: (error: ApiError) => void;
}

function streamWriter(reply: FastifyReply, transcript: Transcript): Writer {
  const stream = new EventStream(reply, () => transcript.idle());
  stream.send(transcript.opening());
  return {
    add: (addition, index) => stream.send(transcript.adding(addition, index)),
    end: (choices) => stream.close(transcript.closing(choices)),
    fail: (error) => stream.close(transcript.failing(error)),
  };
}

function wholeWriter(reply: FastifyReply, transcript: Transcript): Writer {
  const json = new SlowJson(reply);
  return {
    add: () => undefined,
    end: (choices) => json.end(transcript.whole(choices)),
    fail: (error) => json.fail(error.status, errorBodyFor(reply.request, error)),
  };
}

function translate(
  { requests }: Dependencies,
  dialect: Dialect,
  body: unknown,
  origin: Origin,
): Translation {
  try {
    return dialect.translate(body);
  } catch (thrown) {
    const error = toApiError(thrown, origin.fieldNames);
    requests.log.add(origin, null).fail(error);
    throw error;
  }
}

async function respond(
  dependencies: Dependencies,
  dialect: Dialect,
  { body, headers }: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  const { url, fieldNames } = dialect;
  const origin = { url, fieldNames, userAgent: headers['user-agent'] };
  const translation = translate(dependencies, dialect, body, origin);
  const signal = hangUpSignal(reply);
  let writer: Writer | undefined;
  const begin = (question: Question): Listener => {
    const transcript = translation.transcript(question);
    writer = (translation.stream ? streamWriter : wholeWriter)(reply, transcript);
    return writer.add;
  };
  try {
    const client = { origin, signal, begin };
    const choices = await dependencies.requests.answer(translation.request, client);
    if (!signal.aborted) writer?.end(choices);
  } catch (thrown) {
    if (signal.aborted) return;
    const error = toApiError(thrown, fieldNames);
    if (!writer) throw error;
    dependencies.log(`POST ${url} failed: ${error.message}`);
    writer.fail(error);
  }
}

export function addAnswerRoute(
  server: FastifyInstance,
  dependencies: Dependencies,
  dialect: Dialect,
): void {
  server.post(dialect.url, (request, reply) => respond(dependencies, dialect, request, reply));
}
