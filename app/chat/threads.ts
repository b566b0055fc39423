import type { HostContext } from '../base/context';
import type { ChatSettings, Draft, Thread, Turn } from '../protocol/chat';
import type { GenerationStatus } from '../protocol/engine';
import { Conversations } from './conversations';
import type { ChatTables } from './tables';
import { Turns, type StoredTurn } from './turns';

/** Conversations and their turns as the fronts see them. */
export class Threads {
  readonly conversations: Conversations;
  readonly turns: Turns;
  private running: { turn: number; progress: GenerationStatus } | null = null;

  constructor(
    private readonly tables: ChatTables,
    private readonly emit: HostContext['emit'],
  ) {
    this.conversations = new Conversations(tables);
    this.turns = new Turns(tables);
  }

  open(id: number): Thread {
    const { settings, lastTurn } = this.conversations.details(id);
    const turns = this.turns.pathTo(lastTurn).map((turn) => this.view(turn));
    return { conversation: this.conversations.get(id), settings, turns };
  }

  /** Makes a turn one of its conversation's chosen versions. */
  choose(conversation: number, turn: number): void {
    if (this.turns.get(turn).conversation !== conversation) {
      throw new Error(`Message ${turn} is not in chat ${conversation}.`);
    }
    const { lastTurn } = this.conversations.details(conversation);
    if (this.turns.pathTo(lastTurn).some(({ id }) => id === turn)) return;
    this.conversations.setLastTurn(conversation, this.turns.newestEnd(conversation, turn));
  }

  /** Saves a message as a queued turn, which becomes the end of its conversation. */
  add(conversation: number, parent: number | null, message: Draft, settings: ChatSettings): number {
    return this.tables.atomically(() => {
      const turn = this.turns.add(conversation, parent, message, settings);
      this.conversations.setLastTurn(conversation, turn);
      this.conversations.touch(conversation);
      return turn;
    });
  }

  withdraw(id: number): Draft {
    const { conversation, parent, status, ids, prompt } = this.turns.get(id);
    if (status !== 'queued' || ids.length > 0 || this.turns.children(conversation, id).length > 0) {
      throw new Error(
        'Only the last message can be taken back, and only before its answer starts.',
      );
    }
    const attachments = this.turns.attachments(id);
    this.tables.atomically(() => {
      this.turns.remove(id);
      this.conversations.setLastTurn(conversation, this.turns.newestEnd(conversation, parent));
    });
    this.announceConversation(conversation);
    return { prompt, attachments };
  }

  withFiles(turns: StoredTurn[]): (StoredTurn & Draft)[] {
    return turns.map((turn) => ({ ...turn, attachments: this.turns.attachments(turn.id) }));
  }

  announceConversation(id: number): void {
    const conversation = this.conversations.find(id);
    if (conversation) this.emit('chat.conversation', conversation);
  }

  announceTurn(id: number): Turn {
    const turn = this.view(this.turns.get(id));
    this.announceConversation(turn.conversation);
    this.emit('chat.turn', turn);
    return turn;
  }

  /** Progress is kept for a window that opens during a long prompt pass. */
  announceProgress(turn: number, progress: GenerationStatus): void {
    this.running = { turn, progress };
    this.emit('chat.progress', this.running);
  }

  private view(turn: StoredTurn): Turn {
    const { id, conversation, prompt, createdAt, status, device, trunk, seed, stats, error } = turn;
    const { reasoning, answer, reasoningSeconds } = turn;
    return {
      ...{ id, conversation, prompt, createdAt, status, device, trunk, seed, stats, error },
      ...{ reasoning, answer, reasoningSeconds },
      attachments: this.turns.attachmentSizes(id),
      tokens: turn.ids.length,
      model: turn.settings.model,
      versions: this.turns.children(conversation, turn.parent),
      progress: status === 'running' && this.running?.turn === id ? this.running.progress : null,
    };
  }
}
