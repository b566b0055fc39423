import type { HostContext } from '../base/context';
import { CHAT_LIMITS } from '../protocol/chat';
import { errorMessage } from '../protocol/messages';
import type { SystemService } from '../system/service';
import { answer, type Dependencies as AnswerDependencies } from './answer';
import type { Outcome, StoredTurn } from './turns';

const NOTICE_LENGTH = 140;

interface CurrentTurn {
  turn: StoredTurn;
  /** Aborted with the status that the turn is to end in. */
  abort: AbortController;
  answerNow: AbortController;
}

export interface Dependencies extends AnswerDependencies {
  system: SystemService;
  log: HostContext['log'];
}

/** Answers queued turns one at a time. The queue itself is in the database. */
export class TurnQueue {
  private current: CurrentTurn | null = null;
  private ended = Promise.resolve();

  constructor(
    private readonly dependencies: Dependencies,
    private active: boolean,
  ) {
    this.recover();
  }

  /** Call before queueing a turn. */
  makeRoom(): void {
    this.recover();
    if (this.dependencies.threads.turns.withStatus('queued').length >= CHAT_LIMITS.waitingAnswers) {
      throw new Error(
        `${CHAT_LIMITS.waitingAnswers} messages are waiting already. Stop some first.`,
      );
    }
  }

  /** Starts the first turn that can run, unless one is running. */
  advance(): void {
    if (!this.active || this.current) return;
    const queued = this.dependencies.threads.turns.withStatus('queued');
    const turn = queued.find(
      (each) => !this.mustWait(each) && !queued.some(({ id }) => id === each.parent),
    );
    if (!turn) return;
    this.current = { turn, abort: new AbortController(), answerNow: new AbortController() };
    this.ended = this.run(this.current).then(
      () => {
        this.current = null;
        this.advance();
      },
      (error: unknown) => this.reportUnsaved(turn, error),
    );
  }

  /**
   * Resolves once none of the conversation's present turns is queued or running, apart from the
   * turn `after` and those that it follows.
   */
  async stop(conversation: number, after: number | null = null): Promise<void> {
    this.recover();
    const { turns } = this.dependencies.threads;
    const spared = turns.idsTo(after);
    const stops = (turn: StoredTurn): boolean =>
      turn.conversation === conversation && !spared.has(turn.id);
    for (const { id } of turns.withStatus('queued').filter(stops))
      this.settle(id, { status: 'stopped' });
    if (!this.current || !stops(this.current.turn)) return;
    this.current.abort.abort('stopped');
    await this.ended;
  }

  /** The turn that is running, or else the first that waits. */
  first(): StoredTurn | undefined {
    return this.current?.turn ?? this.dependencies.threads.turns.withStatus('queued')[0];
  }

  answerNow(turn: number): void {
    if (this.current?.turn.id === turn) this.current.answerNow.abort();
  }

  async close(): Promise<void> {
    this.active = false;
    this.current?.abort.abort('interrupted');
    await this.ended;
  }

  /**
   * Settles what a crash or a failed write left running. It then waits for Continue, so that an
   * answer that crashes the engine cannot do so for ever.
   */
  private recover(): void {
    for (const { id } of this.dependencies.threads.turns.withStatus('running')) {
      if (id !== this.current?.turn.id) this.end(id, { status: 'interrupted' });
    }
  }

  /** Its model is being installed, or lacks a drive. With no model it runs, and fails. */
  private mustWait({ settings }: StoredTurn): boolean {
    const model = this.dependencies.models.list().find(({ name }) => name === settings.model);
    return model !== undefined && (model.status === 'installing' || !model.available);
  }

  private async run(current: CurrentTurn): Promise<void> {
    const { threads } = this.dependencies;
    const { turn, abort } = current;
    threads.turns.start(turn.id);
    threads.announceProgress(turn.id, { phase: 'queued' });
    threads.announceTurn(turn.id);

    const outcome = await this.attempt(current);
    const cutOff = outcome.status === 'interrupted' || outcome.status === 'failed';
    if (cutOff && abort.signal.aborted) {
      this.end(turn.id, {
        ...outcome,
        status: abort.signal.reason as Outcome['status'],
        error: null,
      });
    } else if (cutOff && this.mustWait(turn)) {
      threads.turns.settle(turn.id, { ...outcome, status: 'queued', error: null });
      threads.announceTurn(turn.id);
    } else {
      this.end(turn.id, outcome);
      this.notify(threads.turns.get(turn.id));
    }
  }

  private async attempt({ turn, abort, answerNow }: CurrentTurn): Promise<Outcome> {
    const { system, threads, log } = this.dependencies;
    const activity = system.beginActivity('Answering a message');
    try {
      return await answer(this.dependencies, turn, {
        signal: abort.signal,
        answerNow: answerNow.signal,
        onStatus: (status) => {
          activity.setProgress(status.phase === 'prompt' ? status.fraction : null);
          threads.announceProgress(turn.id, status);
        },
      });
    } catch (error) {
      log(`Answer ${turn.id} failed: ${errorMessage(error)}`);
      return { status: 'failed', error: errorMessage(error) };
    } finally {
      activity.end();
    }
  }

  /** Messages queued behind an answer that was cut off would build on half of it, so they stop too. */
  private end(turn: number, outcome: Outcome): void {
    this.settle(turn, outcome);
    if (outcome.status === 'done' || outcome.status === 'length') return;
    for (const { id, parent } of this.dependencies.threads.turns.withStatus('queued')) {
      if (parent === turn) this.end(id, { status: 'stopped' });
    }
  }

  private settle(turn: number, outcome: Outcome): void {
    this.dependencies.threads.turns.settle(turn, outcome);
    this.dependencies.threads.announceTurn(turn);
  }

  private notify({ conversation, error, answer }: StoredTurn): void {
    const { system, threads } = this.dependencies;
    const chat = threads.conversations.find(conversation);
    if (!chat) return;
    system.notify({
      title: chat.title,
      body: error
        ? `The answer failed: ${error}`
        : answer.trim().slice(0, NOTICE_LENGTH) || 'The answer has ended.',
      route: { screen: 'chat', id: String(conversation) },
    });
  }

  /** The database refused a write, as on a full disk. Going on would only fail the next turn too. */
  private reportUnsaved({ id }: StoredTurn, cause: unknown): void {
    const { threads, emit, log } = this.dependencies;
    const error = `The answer could not be saved: ${errorMessage(cause)}`;
    log(error);
    this.current = null;
    emit('chat.turn', { ...threads.announceTurn(id), status: 'failed', error });
  }
}
