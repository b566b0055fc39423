import writeFileAtomic from 'write-file-atomic';
import type { z } from 'zod';
import type { EngineService } from '../engine/service';
import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import {
  canContinue,
  isBlank,
  type chatCalls,
  type ChatEstimate,
  type Turn,
} from '../protocol/chat';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { titleFor } from './conversations';
import { exportChat } from './export';
import { renderPrompt } from './prompt';
import { TurnQueue } from './queue';
import { search } from './search';
import { ChatTables } from './tables';
import { Threads } from './threads';

export type ChatService = Service<typeof chatCalls>;

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  text: TextService;
  engine: EngineService;
}

export function startChat(context: HostContext, dependencies: Dependencies): ChatService {
  const { emit, log } = context;
  const tables = new ChatTables(context.database);
  const threads = new Threads(tables, emit);
  const { conversations, turns } = threads;
  const queue = new TurnQueue({ ...dependencies, threads, emit, log }, context.resumesWork);
  conversations.eraseDeleted();
  const stopListening = context.on('models.changed', () => queue.advance());
  queue.advance();

  function submit(save: () => number): Turn {
    queue.makeRoom();
    const turn = threads.announceTurn(tables.atomically(save));
    queue.advance();
    return turn;
  }

  async function revise(id: number, edited: string | undefined): Promise<Turn> {
    const { conversation, parent, prompt } = turns.get(id);
    const message = { prompt: edited ?? prompt, attachments: turns.attachments(id) };
    if (isBlank(message)) throw new Error('The message is empty.');
    await queue.stop(conversation);
    return submit(() =>
      threads.add(conversation, parent, message, conversations.details(conversation).settings),
    );
  }

  /** Queues a turn again, with the messages that were waiting behind it. */
  function resume(id: number): void {
    queue.makeRoom();
    const { settings, turns: shown } = threads.open(turns.get(id).conversation);
    const [turn, ...later] = shown.filter((each) => each.id >= id);
    if (turn?.id !== id || !canContinue(turn, later)) {
      throw new Error('Only an unfinished answer at the end of a chat can be continued.');
    }
    for (const { id, tokens } of [turn, ...later]) {
      if (tokens === 0) turns.reconfigure(id, settings);
      turns.enqueue(id);
      threads.announceTurn(id);
    }
    queue.advance();
  }

  return {
    handlers: {
      'chat.search': ({ query }) => search(tables, conversations.list(), query),
      'chat.open': ({ conversation, turn }) => {
        if (turn !== undefined) threads.choose(conversation, turn);
        return threads.open(conversation);
      },
      'chat.rename': ({ conversation, title }) => {
        conversations.rename(conversation, title);
        threads.announceConversation(conversation);
      },
      'chat.configure': ({ conversation, settings }) =>
        conversations.configure(conversation, settings),
      'chat.delete': ({ conversation }) => {
        conversations.setDeleted(conversation, true);
        emit('chat.deleted', { conversation });
        return queue.stop(conversation);
      },
      'chat.restore': ({ conversation }) => {
        conversations.setDeleted(conversation, false);
        threads.announceConversation(conversation);
      },
      'chat.export': ({ conversation, format, path }) =>
        writeFileAtomic(path, exportChat(threads, conversation, format)),

      // K3's tokenizer takes seconds to load, which reading a chat must not wait for.
      'chat.modelReasons': async ({ model }) =>
        dependencies.models.get(model).family === 'kimi-k3' ||
        (await dependencies.text.forModel(model)).reasons,
      'chat.modelSampling': async ({ model }) => (await dependencies.text.forModel(model)).sampling,
      'chat.estimate': (request) => estimate(dependencies, threads, request),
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
      'chat.revise': ({ turn, prompt }) => revise(turn, prompt),
      'chat.withdraw': ({ turn }) => threads.withdraw(turn),
      'chat.stop': ({ conversation }) => queue.stop(conversation),
      'chat.continue': ({ turn }) => resume(turn),
      'chat.answerNow': ({ turn }) => queue.answerNow(turn),
    },
    async stop() {
      stopListening();
      await queue.close();
      conversations.eraseDeleted();
    },
  };
}

async function estimate(
  { models, text, engine }: Dependencies,
  threads: Threads,
  { conversation, settings, draft }: z.output<(typeof chatCalls)['chat.estimate']['input']>,
): Promise<ChatEstimate> {
  const { revision, contextLength } = models.get(settings.model);
  const { lastTurn, createdAt } = conversation
    ? threads.conversations.details(conversation)
    : { lastTurn: null, createdAt: Date.now() };
  const history = threads.withFiles(threads.turns.pathTo(lastTurn));
  const source = { settings, revision, now: createdAt, history, message: draft };
  const prompt = await renderPrompt(await text.forModel(settings.model), source);
  const { reusedTokens, secondsToFirstToken } = await engine.estimatePrompt(
    settings.model,
    prompt,
    { device: settings.device },
  );
  return {
    promptTokens: prompt.length,
    newTokens: prompt.length - reusedTokens,
    contextTokens: contextLength,
    secondsToFirstToken,
  };
}
