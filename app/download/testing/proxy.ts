import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { StandInHub } from './hub';

/** A proxy on loopback that leads only to a stand-in Hub. It asks for a password for any tunnel. */
export async function startProxy(hub: StandInHub) {
  const log: { method?: string; target?: string; authorization?: string }[] = [];
  const server = createServer((asked, response) => {
    const { method, url, headers } = asked;
    const { origin } = new URL(url!);
    log.push({ method, target: origin, authorization: headers['proxy-authorization'] });
    if (![hub.address(), hub.address('storage')].includes(origin)) {
      return void response.writeHead(403).end();
    }
    const onward = request(url!, { method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    asked.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', ({ method, url }, socket) => {
    log.push({ method, target: url });
    socket.on('error', () => {}).end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    log,
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
