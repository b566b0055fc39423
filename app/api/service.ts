import { once } from 'node:events';
import type { BatchService } from '../batch/service';
import type { EmbeddingService } from '../embedding/service';
import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { apiCalls, Listening } from '../protocol/api';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { API_STATE_HOLDER } from './answers/answer';
import { OpenRequests } from './answers/open-requests';
import { PastReplies } from './answers/past-replies';
import { RequestLog } from './answers/request-log';
import { Batches } from './batches/batches';
import { Files } from './batches/files';
import { ConfiguredServer } from './configured-server';
import type { Server } from './http/server';
import { StoredResponses } from './responses/stored-responses';

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
  batch: BatchService;
  embedding: EmbeddingService;
}

export function startApi(
  context: HostContext,
  dependencies: Dependencies,
): Service<typeof apiCalls> {
  const replies = new PastReplies(context.database);
  const requestLog = new RequestLog(() => context.emit('api.requestsChanged', undefined));
  const requests = new OpenRequests({ ...dependencies, replies }, dependencies.system, requestLog);
  const responses = new StoredResponses();
  const files = new Files(context);
  const batches = new Batches(context, dependencies, files);
  const stopListening = context.on('batch.deleted', () => batches.forgetDeleted());

  async function listen(listening: Listening): Promise<Server> {
    // Most runs never serve, and need not spend time and memory on loading the framework.
    const { startServer } = await import('./http/server');
    const { models, embedding } = dependencies;
    return startServer(
      { models, embedding, log: context.log, requests, responses, files, batches },
      listening,
    );
  }
  const configured = new ConfiguredServer(context, listen);

  return {
    handlers: {
      'api.status': () => configured.status(),
      'api.configure': (changes) => configured.configure(changes),
      'api.sealKey': (key) => configured.sealKey(key),
      'api.unlockKey': (key) => configured.unlockKey(key),
      'api.requests': () => ({ requests: requestLog.list(), now: Date.now() }),
      'api.stopRequest': ({ id }) => requests.stopOne(id),
      'api.forget'() {
        dependencies.engine.releaseStates(API_STATE_HOLDER);
        replies.forgetAll();
        responses.forgetAll();
        requestLog.keepEnded(0);
        context.scrub();
      },
      async 'api.serve'(listening, { signal, report }) {
        const server = await listen(listening);
        try {
          if (!context.resumesWork) await batches.resumeOwn();
          report({ url: server.url });
          if (!signal.aborted) await once(signal, 'abort');
        } finally {
          await server.close();
        }
      },
    },
    async stop() {
      stopListening();
      await configured.stop();
      await requests.stop();
    },
  };
}
