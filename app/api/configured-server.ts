import type { HostContext } from '../base/context';
import { migrate } from '../base/database';
import { Mutex } from '../base/mutex';
import {
  DEFAULT_PORT,
  LOOPBACK,
  type Listening,
  type ServerSettings,
  type ServerStatus,
} from '../protocol/api';
import { errorMessage } from '../protocol/messages';
import type { Server } from './http/server';

const DEFAULTS: ServerSettings = {
  enabled: false,
  port: DEFAULT_PORT,
  apiKey: null,
  network: false,
};

/** The server that Settings switches on. */
export class ConfiguredServer {
  private settings: ServerSettings;
  private server: Server | null = null;
  private problem: string | null = null;
  private readonly restarts = new Mutex();

  constructor(
    private readonly context: HostContext,
    private readonly listen: (listening: Listening) => Promise<Server>,
  ) {
    migrate(context.database, 'api_settings', [
      `CREATE TABLE api_settings (value TEXT NOT NULL); INSERT INTO api_settings VALUES ('{}')`,
    ]);
    const row = context.database.prepare('SELECT value FROM api_settings').get() as {
      value: string;
    };
    this.settings = { ...DEFAULTS, ...(JSON.parse(row.value) as Partial<ServerSettings>) };
    if (context.resumesWork && this.settings.enabled) this.restart();
  }

  async status(): Promise<ServerStatus> {
    await this.restarts.idle();
    return this.current();
  }

  configure(changes: Partial<ServerSettings>): Promise<ServerStatus> {
    const settings = { ...this.settings, ...changes };
    if (settings.network && settings.apiKey === null) {
      throw new Error('Other computers can only be allowed while there is an API key.');
    }
    this.context.database
      .prepare('UPDATE api_settings SET value = ?')
      .run(JSON.stringify(settings));
    this.settings = settings;
    this.restart();
    return this.status();
  }

  async stop(): Promise<void> {
    await this.restarts.idle();
    await this.server?.close();
  }

  private current(): ServerStatus {
    return { ...this.settings, url: this.server?.url ?? null, problem: this.problem };
  }

  private restart(): void {
    void this.restarts.run(async () => {
      await this.apply().catch((error: unknown) => {
        this.problem = errorMessage(error);
        this.context.log(this.problem);
      });
      this.context.emit('api.changed', this.current());
    });
  }

  private async apply(): Promise<void> {
    await this.server?.close();
    this.server = this.problem = null;
    const { enabled, network, port, apiKey } = this.settings;
    if (!enabled) return;
    this.server = await this.listen({ host: network ? '0.0.0.0' : LOOPBACK, port, apiKey });
  }
}
