import Fastify, { type FastifyInstance, type FastifyReply } from 'fastify';
import { isIPv6, type AddressInfo } from 'node:net';
import prettyBytes from 'pretty-bytes';
import { CHAT_URL, MAX_BODY_LENGTH, TEXT_URL } from '../../completion/openai-request';
import type { EmbeddingService } from '../../embedding/service';
import type { ModelsService } from '../../models/service';
import { LOOPBACK, type Listening } from '../../protocol/api';
import { errorMessage } from '../../protocol/messages';
import { completionsDialect } from '../answers/completions';
import { addAnswerRoute, type Dependencies as AnswerDependencies } from '../answers/routes';
import type { Batches } from '../batches/batches';
import { addFileRoutes } from '../batches/file-routes';
import type { Files } from '../batches/files';
import { addBatchRoutes } from '../batches/routes';
import { addEmbeddingRoute } from '../embeddings';
import { ApiError, toApiError } from '../errors';
import { addMessageRoutes } from '../messages/routes';
import { addModelRoutes } from '../models';
import { addResponseRoutes } from '../responses/routes';
import type { StoredResponses } from '../responses/stored-responses';
import { refusalOf, requireKeyBeyondLoopback } from './access';
import { errorBodyFor } from './error-body';
import { parseJsonBody } from './json-body';

const MAX_CONNECTIONS = 512;
/** For sending a request. An answer may take any time. */
const REQUEST_TIMEOUT_MS = 300_000;
const RETRY_AFTER_SECONDS = 10;

/** What all servers of one process share. */
interface Dependencies extends AnswerDependencies {
  models: ModelsService;
  responses: StoredResponses;
  files: Files;
  batches: Batches;
  embedding: EmbeddingService;
}

export interface Server {
  url: string;
  close(): Promise<void>;
}

function sendError(reply: FastifyReply, error: ApiError): void {
  const { status } = error;
  if (status === 429) reply.header('retry-after', RETRY_AFTER_SECONDS);
  // Hanging up on a client that is still sending would keep it from reading why.
  reply.removeHeader('connection').code(status).send(errorBodyFor(reply.request, error));
}

function handleErrors(server: FastifyInstance, log: Dependencies['log']): void {
  server.setNotFoundHandler(({ method, url }, reply) => {
    const message = `There is no route ${method} ${url}. The base URL ends in /v1 for OpenAI's clients, and before it for Anthropic's.`;
    sendError(reply, new ApiError(404, 'unknown_url', message));
  });
  server.setErrorHandler((thrown, { method, url }, reply) => {
    const error = toApiError(thrown);
    if (error.status === 500) log(`${method} ${url} failed: ${error.message}`);
    if (error.status === 413 && error !== thrown) {
      error.message = `The body is over the limit of ${prettyBytes(MAX_BODY_LENGTH)}.`;
    }
    sendError(reply, error);
  });
}

function createServer(dependencies: Dependencies, listening: Listening): FastifyInstance {
  const server = Fastify({
    bodyLimit: MAX_BODY_LENGTH,
    requestTimeout: REQUEST_TIMEOUT_MS,
    forceCloseConnections: true,
    frameworkErrors: (error, _request, reply) => sendError(reply, toApiError(error)),
  });
  server.server.maxConnections = MAX_CONNECTIONS;
  server.addHook('onRequest', ({ raw }, _reply, done) => done(refusalOf(raw, listening)));
  // Whatever the stated type, since `curl -d` calls JSON a form.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request: unknown, bytes: Buffer) =>
    Promise.resolve(bytes).then(parseJsonBody),
  );
  handleErrors(server, dependencies.log);
  addModelRoutes(server, dependencies.models);
  for (const url of [CHAT_URL, TEXT_URL]) {
    addAnswerRoute(server, dependencies, completionsDialect(url));
  }
  addResponseRoutes(server, dependencies);
  addMessageRoutes(server, dependencies);
  addBatchRoutes(server, dependencies.batches);
  addEmbeddingRoute(server, dependencies.embedding);
  server.register((scope) => addFileRoutes(scope, dependencies.files));
  return server;
}

function baseUrl({ address, port }: AddressInfo): string {
  const host = address === '0.0.0.0' || address === '::' ? LOOPBACK : address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}/v1`;
}

export async function startServer(
  dependencies: Dependencies,
  listening: Listening,
): Promise<Server> {
  requireKeyBeyondLoopback(listening);
  const { host, port } = listening;
  const server = createServer(dependencies, listening);
  await server.listen({ host, port }).catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'EADDRINUSE' ? 'it is in use' : errorMessage(cause);
    throw new Error(`Cannot listen on port ${port} of ${host}: ${reason}.`, { cause });
  });
  return { url: baseUrl(server.server.address() as AddressInfo), close: () => server.close() };
}
