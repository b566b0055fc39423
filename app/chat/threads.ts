import type { HostContext } from '../base/context';
import {
  canTakeBack,
  type ChatSettings,
  type Draft,
  type Thread,
  type Turn,
} from '../protocol/chat';
import type { GenerationStatus } from '../protocol/engine';
import { Conversations } from './conversations';
import type { PromptSource } from './prompt';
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

  /** The chosen versions, or those that lead to the turn `through`. */
  open(id: number, through?: number): Thread {
    const { settings, lastTurn } = this.conversations.details(id);
    const end = through === undefined ? lastTurn : this.endThrough(id, through);
    const turns = this.turns.pathTo(end).map((turn) => this.view(turn));
    return { conversation: this.conversations.get(id), settings, turns, chosen: end === lastTurn };
  }

  /** Makes a turn one of its conversation's chosen versions. */
  choose(conversation: number, turn: number): void {
    this.conversations.setLastTurn(conversation, this.endThrough(conversation, turn));
  }

  chosenTurns(conversation: number): Set<number> {
    return this.turns.idsTo(this.conversations.details(conversation).lastTurn);
  }

  /** What the model reads of a conversation that ends with this turn. */
  history(end: number | null): PromptSource['history'] {
    return this.withFiles(this.turns.pathTo(end).filter(({ tooLong }) => !tooLong));
  }

  promptSource(turn: StoredTurn, revision: string): PromptSource {
    return {
      settings: turn.settings,
      revision,
      now: this.conversations.details(turn.conversation).createdAt,
      history: this.history(turn.parent),
      message: this.turns.message(turn),
    };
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
    const followed = this.turns.children(conversation, id).length > 0;
    if (followed || !canTakeBack({ status, tokens: ids.length })) {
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
    return turns.map((turn) => ({ ...turn, ...this.turns.message(turn) }));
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

  private endThrough(conversation: number, turn: number): number | null {
    if (this.turns.get(turn).conversation !== conversation) {
      throw new Error(`Message ${turn} is not in chat ${conversation}.`);
    }
    return this.chosenTurns(conversation).has(turn)
      ? this.conversations.details(conversation).lastTurn
      : this.turns.newestEnd(conversation, turn);
  }

  private view(turn: StoredTurn): Turn {
    const { id, conversation, prompt, createdAt, status, device, trunk, seed, stats, error } = turn;
    const { reasoning, answer, reasoningSeconds, tooLong } = turn;
    return {
      ...{ id, conversation, prompt, createdAt, status, device, trunk, seed, stats, error },
      ...{ reasoning, answer, reasoningSeconds, tooLong },
      attachments: this.turns.attachmentSizes(id),
      passages: this.turns.passages(id),
      tokens: turn.ids.length,
      model: turn.settings.model,
      versions: this.turns.children(conversation, turn.parent),
      progress: status === 'running' && this.running?.turn === id ? this.running.progress : null,
    };
  }
}
