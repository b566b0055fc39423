import type { FastifyInstance } from 'fastify';
import type { Dialect } from '../answers/dialect';
import { addAnswerRoute, type Dependencies } from '../answers/routes';
import { parseResponsesBody } from './request';
import type { StoredResponses } from './stored-responses';
import { ResponseTranscript } from './transcript';
import { chatRequestOf } from './translate';

const RESPONSES_URL = '/v1/responses';

type ById = { Params: { id: string } };

function dialect(stored: StoredResponses): Dialect {
  return {
    url: RESPONSES_URL,
    fieldNames: { messages: 'input', response_format: 'text.format' },
    translate(given) {
      const body = parseResponsesBody(given);
      const items = stored.resolve(body);
      return {
        request: chatRequestOf(body, items),
        stream: body.stream ?? false,
        transcript: (question) =>
          new ResponseTranscript(question, body, (response) => {
            if (body.store !== false) stored.add(items, response);
          }),
      };
    },
  };
}

/** OpenAI's Responses API. */
export function addResponseRoutes(
  server: FastifyInstance,
  dependencies: Dependencies & { responses: StoredResponses },
): void {
  const { responses } = dependencies;
  addAnswerRoute(server, dependencies, dialect(responses));
  server.get<ById>(`${RESPONSES_URL}/:id`, ({ params }) => responses.get(params.id));
  server.delete<ById>(`${RESPONSES_URL}/:id`, ({ params: { id } }) => {
    responses.delete(id);
    return { id, object: 'response', deleted: true };
  });
}
