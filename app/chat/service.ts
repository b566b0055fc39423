import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import type { z } from 'zod';
import type { CollectionsService } from '../collections/service';
import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import { Mutex } from '../base/mutex';
import type { ModelsService } from '../models/service';
import {
  canContinue,
  isBlank,
  isBusy,
  withLookUp,
  type chatCalls,
  type ChatEstimate,
  type Conversation,
  type Draft,
  type Turn,
} from '../protocol/chat';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { readFileToAttach } from './attachments';
import { titleFor } from './conversations';
import { Drafts } from './drafts';
import { exportChat } from './export';
import { estimateWithPassages } from './look-up';
import { TurnQueue } from './queue';
import { search } from './search';
import { ChatTables } from './tables';
import { Threads } from './threads';
import { Trash } from './trash';
import type { StoredTurn } from './turns';

export type ChatService = Service<typeof chatCalls>;

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
  collections: CollectionsService;
}

export function startChat(context: HostContext, dependencies: Dependencies): ChatService {
  const { emit, log, scrub } = context;
  const tables = new ChatTables(context.database);
  const threads = new Threads(tables, emit);
  const { conversations, turns } = threads;
  const queue = new TurnQueue({ ...dependencies, threads, emit, log }, context.resumesWork);
  const trash = new Trash({ ...dependencies, threads, emit, log, scrub }, queue);
  const drafts = new Drafts(tables);
  const revising = new Mutex();
  void trash.empty();
  const stopListening = context.on('models.changed', () => queue.advance());
  queue.advance();

  function submit(save: () => number): Turn {
    queue.makeRoom();
    const turn = threads.announceTurn(tables.atomically(save));
    queue.advance();
    return turn;
  }

  /** The draft follows the turn `end`, or with null begins its chat. */
  function estimate(
    {
      conversation,
      settings,
      draft,
      dropped,
    }: z.output<(typeof chatCalls)['chat.estimate']['input']>,
    end: number | null,
    signal: AbortSignal,
  ): Promise<ChatEstimate> {
    const { revision } = dependencies.models.get(settings.model);
    const now = conversation ? conversations.details(conversation).createdAt : Date.now();
    const source = { settings, revision, now, history: threads.history(end), message: draft };
    const firstNumber = turns.nextPassageNumber(end);
    return estimateWithPassages(dependencies, { source, firstNumber, dropped, signal });
  }

  /** A regenerate keeps its passages. An edit of a message that had some is searched for again. */
  async function revised(turn: StoredTurn, prompt: string, signal: AbortSignal): Promise<Draft> {
    const { conversation, parent } = turn;
    const draft = { ...turns.message(turn), prompt };
    if (isBlank(draft)) throw new Error('The message is empty.');
    const { settings } = conversations.details(conversation);
    if (prompt === turn.prompt || !(draft.passages || settings.collection)) return draft;
    const { lookUp } = await estimate(
      { conversation, settings, draft, dropped: [] },
      parent,
      signal,
    );
    if (lookUp?.warning && draft.passages) {
      throw new Error(`${lookUp.warning} To ask anyway, send it as a new message.`);
    }
    return lookUp ? withLookUp(draft, lookUp) : draft;
  }

  async function revise(
    id: number,
    edited: string | undefined,
    signal: AbortSignal,
  ): Promise<Turn> {
    const turn = turns.get(id);
    const { conversation, parent } = turn;
    const message = await revised(turn, edited ?? turn.prompt, signal);
    const { settings } = conversations.details(conversation);
    // A double click asks twice for the version that is already on its way.
    const newest = turns.get(turns.children(conversation, parent).at(-1)!);
    const same = newest.prompt === message.prompt && isDeepStrictEqual(newest.settings, settings);
    if (same && isBusy(newest.status)) {
      threads.choose(conversation, newest.id);
      return threads.announceTurn(newest.id);
    }
    await queue.stop(conversation, parent);
    return submit(() => threads.add(conversation, parent, message, settings));
  }

  /** Queues a turn again, with the messages that were waiting behind it. */
  function resume(id: number): void {
    queue.makeRoom();
    const { conversation, status } = turns.get(id);
    if (isBusy(status)) return;
    const { settings, turns: shown } = threads.open(conversation, id);
    const [turn, ...later] = shown.filter((each) => each.id >= id) as [Turn, ...Turn[]];
    if (!canContinue(turn, later)) {
      throw new Error('Only an unfinished answer at the end of a chat can be continued.');
    }
    threads.choose(conversation, id);
    for (const { id, tokens } of [turn, ...later]) {
      if (tokens === 0) turns.reconfigure(id, settings);
      else turns.setTokenLimit(id, settings.maxTokens);
      turns.enqueue(id);
      threads.announceTurn(id);
    }
    queue.advance();
  }

  async function stopCurrent(): Promise<Conversation | null> {
    const turn = queue.first();
    if (!turn) return null;
    await queue.stop(turn.conversation);
    return conversations.find(turn.conversation) ?? null;
  }

  return {
    handlers: {
      'chat.readFile': ({ name, base64, encoding }, { signal }) =>
        readFileToAttach(name, Buffer.from(base64, 'base64'), { encoding, signal }),
      'chat.search': ({ query }) => search(tables, threads, query),
      'chat.open': ({ conversation, turn }) => {
        if (turn !== undefined) threads.choose(conversation, turn);
        return threads.open(conversation);
      },
      'chat.peek': ({ turn }) => threads.open(turns.get(turn).conversation, turn),
      'chat.rename': ({ conversation, title }) => {
        conversations.rename(conversation, title);
        threads.announceConversation(conversation);
      },
      'chat.configure': ({ conversation, settings }) =>
        conversations.configure(conversation, settings),
      'chat.delete': ({ conversation }) => trash.add(conversation),
      'chat.restore': ({ conversation }) => trash.restore(conversation),
      'chat.export': ({ conversation, format, path }) =>
        writeFileAtomic(path, exportChat(threads, conversation, format)),

      'chat.modelReasons': ({ model }) => dependencies.text.reasons(model),
      'chat.modelSampling': async ({ model }) => (await dependencies.text.forModel(model)).sampling,
      'chat.draft': ({ conversation }) => drafts.get(conversation),
      'chat.saveDraft': ({ conversation, parts }) => drafts.save(conversation, parts),
      'chat.estimate': (request, { signal }) => {
        const { conversation, after } = request;
        const lastTurn = conversation && conversations.details(conversation).lastTurn;
        return estimate(request, after ?? lastTurn, signal);
      },
      'chat.create': ({ settings: given, message }) => {
        const settings = {
          ...given,
          device: given.device ?? dependencies.system.settings().device,
        };
        return submit(() =>
          threads.add(conversations.create(titleFor(message), settings), null, message, settings),
        );
      },
      'chat.send': ({ conversation, message }) => {
        const { lastTurn, settings } = conversations.details(conversation);
        return submit(() => threads.add(conversation, lastTurn, message, settings));
      },
      'chat.revise': ({ turn, prompt }, { signal }) =>
        revising.run(() => revise(turn, prompt, signal)),
      'chat.withdraw': ({ turn }) => threads.withdraw(turn),
      'chat.stop': ({ conversation }) => queue.stop(conversation),
      'chat.stopCurrent': stopCurrent,
      'chat.continue': ({ turn }) => resume(turn),
      'chat.answerNow': ({ turn }) => queue.answerNow(turn),
    },
    async stop() {
      stopListening();
      await queue.close();
      await trash.empty();
    },
  };
}
