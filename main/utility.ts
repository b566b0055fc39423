import type { MessagePortMain } from 'electron';
import { EventEmitter, once } from 'node:events';
import { useSystemProxies } from '../app/download/proxy';
import { openBackend, type Backend } from '../app/host/backend';
import { prepareHome } from '../app/host/home';
import { describeForLog } from '../app/host/log';
import { errorMessage } from '../app/protocol/messages';
import type { SupervisorMessage, UtilityMessage } from '../app/protocol/shell';
import { setHubToken } from '../app/system/hub-token';
import { portChannel } from './port-channel';

/** After `failed` and `handover` the supervisor ends this process, so the message is never lost. */
function tell(message: UtilityMessage): void {
  process.parentPort.postMessage(message);
}

function fail(error: unknown): void {
  console.error(describeForLog(error));
  tell({ type: 'failed', reason: errorMessage(error) });
}

let backend: Backend | undefined;
const proxiesByOrigin = new EventEmitter<Record<string, [string]>>();

/** Only the main process can ask Chromium, which knows the system's settings. */
async function findProxies(origin: string): Promise<string> {
  tell({ type: 'find-proxies', origin });
  const [proxies] = (await once(proxiesByOrigin, origin)) as [string];
  return proxies;
}

async function stop(): Promise<void> {
  await backend?.stop();
  process.exit();
}

async function handle(message: SupervisorMessage, port?: MessagePortMain): Promise<void> {
  switch (message.type) {
    case 'start':
      setHubToken(message.hubToken);
      useSystemProxies(findProxies);
      backend = await openBackend(prepareHome(), () => tell({ type: 'handover' }));
      return tell({ type: 'ready' });
    case 'connect':
      return backend?.serve(portChannel(port!));
    case 'proxies':
      return void proxiesByOrigin.emit(message.origin, message.proxies);
    case 'stop':
      return stop();
  }
}

process.on('uncaughtException', fail).on('unhandledRejection', fail);
// Ctrl-C in a terminal reaches every process of the app.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void stop().catch(fail));
process.parentPort.on('message', ({ data, ports }) => {
  handle(data as SupervisorMessage, ports[0]).catch(fail);
});
