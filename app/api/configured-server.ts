import type { HostContext } from '../base/context';
import { migrate, transaction } from '../base/database';
import { Mutex } from '../base/mutex';
import {
  DEFAULT_PORT,
  LOOPBACK,
  type KeyState,
  type Listening,
  type SealedKey,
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
  /** The key as the app encrypted it. While there is one, the key itself is only in memory. */
  private sealed: string | null;
  private server: Server | null = null;
  private problem: string | null = null;
  private readonly restarts = new Mutex();

  constructor(
    private readonly context: HostContext,
    private readonly listen: (listening: Listening) => Promise<Server>,
  ) {
    migrate(context.database, 'api_settings', [
      `CREATE TABLE api_settings (value TEXT NOT NULL); INSERT INTO api_settings VALUES ('{}')`,
      'ALTER TABLE api_settings ADD sealed_key TEXT',
    ]);
    const row = context.database.prepare('SELECT * FROM api_settings').get() as {
      value: string;
      sealed_key: string | null;
    };
    this.settings = { ...DEFAULTS, ...(JSON.parse(row.value) as Partial<ServerSettings>) };
    this.sealed = row.sealed_key;
    if (context.resumesWork && this.settings.enabled) this.restart();
  }

  async status(): Promise<ServerStatus> {
    await this.restarts.idle();
    return this.current();
  }

  configure(changes: Partial<ServerSettings>): Promise<ServerStatus> {
    const settings = { ...this.settings, ...changes };
    const sealed = changes.apiKey === undefined ? this.sealed : null;
    if (settings.network && settings.apiKey === null && sealed === null) {
      throw new Error('Other computers can only be allowed while there is an API key.');
    }
    this.store(settings, sealed);
    this.restart();
    return this.status();
  }

  /** Stores the encrypted key in place of the key, unless the key has changed meanwhile. */
  sealKey({ apiKey, sealed }: SealedKey): void {
    if (apiKey !== this.settings.apiKey) return;
    const { database } = this.context;
    transaction(database, () => {
      database.exec('INSERT OR IGNORE INTO scrub_due VALUES (1)');
      this.store(this.settings, sealed);
    });
    this.context.emit('api.changed', this.current());
    this.context.scrub();
  }

  unlockKey({ apiKey, sealed }: SealedKey): void {
    if (this.keyState !== 'locked' || sealed !== this.sealed) return;
    this.settings = { ...this.settings, apiKey };
    if (this.context.resumesWork || this.problem) this.restart();
    else this.context.emit('api.changed', this.current());
  }

  async stop(): Promise<void> {
    await this.restarts.idle();
    await this.server?.close();
  }

  private get keyState(): KeyState {
    const isKnown = this.settings.apiKey !== null;
    if (this.sealed === null) return isKnown ? 'plain' : 'none';
    return isKnown ? 'sealed' : 'locked';
  }

  private store(settings: ServerSettings, sealed: string | null): void {
    const value = JSON.stringify(sealed === null ? settings : { ...settings, apiKey: null });
    this.context.database
      .prepare('UPDATE api_settings SET value = ?, sealed_key = ?')
      .run(value, sealed);
    this.settings = settings;
    this.sealed = sealed;
  }

  private current(): ServerStatus {
    const { settings, keyState, sealed: sealedKey, problem } = this;
    return { ...settings, keyState, sealedKey, url: this.server?.url ?? null, problem };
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
    if (this.keyState === 'locked') this.problem = 'The server waits for its key.';
    else this.server = await this.listen({ host: network ? '0.0.0.0' : LOOPBACK, port, apiKey });
  }
}
