import { once } from 'node:events';
import type { BatchService } from '../batch/service';
import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { apiCalls, Listening } from '../protocol/api';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { PastReplies } from './answers/past-replies';
import { AnswerQueue } from './answers/queue';
import { Batches } from './batches/batches';
import { Files } from './batches/files';
import { ConfiguredServer } from './configured-server';
import type { Server } from './http/server';

interface Needs {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
  batch: BatchService;
}

export function startApi(context: HostContext, needs: Needs): Service<typeof apiCalls> {
  const replies = new PastReplies(context.database);
  const queue = new AnswerQueue({ ...needs, replies }, needs.system);
  const files = new Files(context);
  const batches = new Batches(context, needs, files);
  const stopListening = context.on('batch.deleted', ({ job }) => batches.forget(job));

  async function listen(listening: Listening): Promise<Server> {
    // Most runs never serve, and need not spend time and memory on loading the framework.
    const { startServer } = await import('./http/server');
    const tools = { models: needs.models, log: context.log, queue, files, batches };
    return startServer(tools, listening);
  }
  const configured = new ConfiguredServer(context, listen);

  return {
    handlers: {
      'api.status': () => configured.status(),
      'api.configure': (changes) => configured.configure(changes),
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
      await queue.stop();
    },
  };
}
