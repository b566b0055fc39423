import type { HostContext } from '../base/context';
import { Mutex } from '../base/mutex';
import { CHAT_LIMITS } from '../protocol/chat';
import { errorMessage } from '../protocol/messages';
import { stateHolder } from './prompt';
import type { Dependencies as QueueDependencies, TurnQueue } from './queue';

type Dependencies = QueueDependencies & Pick<HostContext, 'scrub'>;

/** Deleted chats wait here for an Undo, and are then erased. */
export class Trash {
  private readonly emptying = new Mutex();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly dependencies: Dependencies,
    private readonly queue: TurnQueue,
  ) {}

  add(conversation: number): Promise<void> {
    const { threads, emit } = this.dependencies;
    threads.conversations.setDeleted(conversation, true);
    emit('chat.deleted', { conversation });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.empty(), CHAT_LIMITS.undoSeconds * 1000);
    return this.queue.stop(conversation);
  }

  restore(conversation: number): void {
    const { threads } = this.dependencies;
    threads.conversations.setDeleted(conversation, false);
    threads.announceConversation(conversation);
  }

  /** Never rejects. What it could not erase is tried again the next time. */
  async empty(): Promise<void> {
    const { system, log } = this.dependencies;
    clearTimeout(this.timer);
    try {
      await this.emptying.run(() => this.erase());
    } catch (error) {
      const body = errorMessage(error);
      log(body);
      system.notify({ title: 'A deleted chat is not erased yet', body, route: { screen: 'chat' } });
    }
  }

  private async erase(): Promise<void> {
    const { threads, engine, scrub } = this.dependencies;
    const due = threads.conversations.deleted();
    if (due.length === 0) return;
    // An answer saves its state as it stops.
    for (const conversation of due) await this.queue.stop(conversation);
    const unrestored = threads.conversations.deleted().filter((id) => due.includes(id));
    // The rows go last, so that whatever a crash leaves is found again.
    for (const conversation of unrestored) engine.releaseStates(stateHolder(conversation));
    threads.conversations.erase(unrestored);
    scrub();
  }
}
