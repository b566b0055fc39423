import { Mutex } from '../../base/mutex';
import { OverLimit, TaskThread } from '../../base/task-thread';
import { InvalidInput } from '../validation';
import type * as worker from './template.worker';

/** A template is a stranger's program. Real ones take milliseconds. */
const thread = new TaskThread<typeof worker>('template', { seconds: 10, heapMegabytes: 512 });

export const SHORTEST_CHAT = [{ role: 'user', content: '?' }];
/** How long a template that can't render the shortest chat is refused without a try. */
const STUCK_MS = 60_000;

type Request = Omit<worker.TemplateRequest, 'source'>;

/** Runs one Jinja template, off the services' thread and within limits. */
export class TemplateRunner {
  private readonly turns = new Mutex();
  private lastOverrun: OverLimit | undefined;
  private stuckUntil = 0;

  constructor(private readonly source: string) {}

  render(request: Request, signal?: AbortSignal): Promise<string> {
    return this.turns.run(async () => {
      try {
        await this.refuseIfStuck(request, signal);
        const result = await thread.run('render', { ...request, source: this.source }, signal);
        if ('text' in result) return result.text;
        throw fault(`refused them: ${result.refusal}`);
      } catch (error) {
        if (!(error instanceof OverLimit)) throw error;
        this.lastOverrun = error;
        throw fault(`was stopped: it ${error.message}`);
      }
    });
  }

  /** Without this, each of a job's thousands of requests would wait out the limit. */
  private async refuseIfStuck({ variables, now }: Request, signal?: AbortSignal): Promise<void> {
    if (!this.lastOverrun) return;
    if (Date.now() < this.stuckUntil) throw this.lastOverrun;
    const shortest = { ...variables, messages: SHORTEST_CHAT, tools: null };
    try {
      await thread.run('render', { source: this.source, variables: shortest, now }, signal);
      this.lastOverrun = undefined;
    } catch (error) {
      if (error instanceof OverLimit) this.stuckUntil = Date.now() + STUCK_MS;
      throw error;
    }
  }
}

function fault(what: string): InvalidInput {
  return new InvalidInput(`The model's chat template ${what}`, 'messages');
}
