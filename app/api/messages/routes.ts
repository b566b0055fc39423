import type { FastifyInstance } from 'fastify';
import type { Dialect } from '../answers/dialect';
import { addAnswerRoute, type Dependencies } from '../answers/routes';
import { toApiError } from '../errors';
import { hangUpSignal } from '../http/hang-up';
import { MESSAGES_URL } from './errors';
import { parseMessagesBody } from './request';
import { MessageTranscript } from './transcript';
import { chatRequestOf } from './translate';

const dialect: Dialect = {
  url: MESSAGES_URL,
  fieldNames: { stop: 'stop_sequences', response_format: 'output_config.format' },
  translate(given) {
    const body = parseMessagesBody(given, 'answer');
    const hidesThinking = body.thinking?.display === 'omitted';
    return {
      request: chatRequestOf(body),
      stream: body.stream ?? false,
      transcript: (question) => new MessageTranscript(question, hidesThinking),
    };
  },
};

/** Anthropic's Messages API. */
export function addMessageRoutes(server: FastifyInstance, dependencies: Dependencies): void {
  addAnswerRoute(server, dependencies, dialect);
  server.post(`${MESSAGES_URL}/count_tokens`, async ({ body }, reply) => {
    try {
      const request = chatRequestOf(parseMessagesBody(body, 'count'));
      return {
        input_tokens: await dependencies.requests.countTokens(request, hangUpSignal(reply)),
      };
    } catch (error) {
      throw toApiError(error, dialect.fieldNames);
    }
  });
}
