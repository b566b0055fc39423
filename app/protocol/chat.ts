import { z } from 'zod';
import { encodingLabel } from './batch';
import { collectionName } from './collections';
import { call } from './contract';
import type { GenerationStats, GenerationStatus } from './engine';
import { device, type Numerics } from './gpu';
import { givenPassage, MOST_PASSAGES, type GivenPassage } from './passages';
import { reasoningEffort } from './text';

export const CHAT_LIMITS = {
  promptLength: 1_000_000,
  attachments: 20,
  /** Of its text. */
  attachmentBytes: 10_000_000,
  /** Of the file that the text is read from. As Base64, it must fit in a message. */
  fileBytes: 40_000_000,
  titleLength: 200,
  queryLength: 200,
  searchHits: 100,
  waitingAnswers: 100,
  undoSeconds: 15,
};

const promptText = z
  .string()
  .max(CHAT_LIMITS.promptLength, 'A prompt can have at most a million characters.');

/** A null leaves the choice to the model's makers, to chance, or to the context's length. */
const chatSettings = z.object({
  model: z.string().min(1),
  systemPrompt: promptText,
  /** Version 0.1 said `off` for `none`. */
  effort: reasoningEffort.or(z.literal('off').transform(() => 'none' as const)),
  temperature: z.number().min(0).max(2).nullable(),
  topP: z.number().gt(0).max(1).nullable(),
  seed: z.uint32().nullable(),
  maxTokens: z.int().positive().nullable(),
  /** A new chat without one takes that of the app's settings. */
  device: device.optional(),
  /** Searched for each message. */
  collection: collectionName.nullish(),
});
export type ChatSettings = z.infer<typeof chatSettings>;

export function defaultChatSettings(model: string): ChatSettings {
  return {
    model,
    systemPrompt: '',
    effort: 'low',
    temperature: null,
    topP: null,
    seed: null,
    maxTokens: null,
  };
}

const attachment = z.object({
  name: z.string().min(1).max(1024),
  text: z.string().max(CHAT_LIMITS.attachmentBytes),
  /** It is too long for the context, and the model is given only passages of it. */
  searched: z.literal(true).optional(),
});
export type Attachment = z.infer<typeof attachment>;

export interface ReadFile {
  attachment: Attachment;
  /** What the file holds and its text does not. */
  notes: string[];
}

const draft = z.object({
  prompt: promptText,
  attachments: z.array(attachment).max(CHAT_LIMITS.attachments),
  passages: z.array(givenPassage).max(MOST_PASSAGES).optional(),
});
export type Draft = z.infer<typeof draft>;

/** A draft may be over the limits of a message, and must still be kept. */
const savedDraft = z.object({
  prompt: z.string(),
  attachments: z.array(attachment),
  /** Those that the user has changed, in the chat that is not begun. */
  settings: chatSettings.partial(),
});
export type SavedDraft = z.infer<typeof savedDraft>;

export const EMPTY_DRAFT: SavedDraft = { prompt: '', attachments: [], settings: {} };

export function isBlank({ prompt, attachments }: Draft): boolean {
  return prompt.trim() === '' && attachments.length === 0;
}

const message = draft.refine((value) => !isBlank(value), 'The message is empty.');

export interface Conversation {
  id: number;
  title: string;
  updatedAt: number;
  /** One of its answers is queued or running. */
  busy: boolean;
}

/** `stopped` is the user's doing; `interrupted` is a quit or a crash. */
export type TurnStatus =
  'queued' | 'running' | 'done' | 'length' | 'stopped' | 'interrupted' | 'failed';

export function isBusy(status: TurnStatus): boolean {
  return status === 'queued' || status === 'running';
}

/** What some tokens add to an answer. */
export interface AnswerText {
  reasoning: string;
  answer: string;
  reasoningSeconds: number;
}

/** A prompt and its answer. An edit or a regenerate adds a version beside it. */
export interface Turn extends AnswerText, Numerics {
  id: number;
  conversation: number;
  prompt: string;
  attachments: { name: string; bytes: number; searched?: true }[];
  passages: GivenPassage[];
  createdAt: number;
  status: TurnStatus;
  tokens: number;
  model: string;
  seed: number;
  stats: GenerationStats | null;
  error: string | null;
  /** The message did not fit the model's context, and later prompts leave it out. */
  tooLong: boolean;
  /** This turn and its alternatives, oldest first. */
  versions: number[];
  progress: GenerationStatus | null;
}

/** Whether a turn could go on. Later answers must not have been built on it. */
export function canContinue({ status }: Turn, later: readonly Turn[]): boolean {
  const unfinished = status !== 'done' && !isBusy(status);
  return unfinished && later.every((turn) => turn.tokens === 0 && !isBusy(turn.status));
}

/** Whether the last message of a chat can return to the composer. */
export function canTakeBack({ status, tokens }: Pick<Turn, 'status' | 'tokens'>): boolean {
  return tokens === 0 && status !== 'running';
}

/** A conversation with one version of each turn. */
export interface Thread {
  conversation: Conversation;
  settings: ChatSettings;
  turns: Turn[];
  /** False if these are not the chosen versions, and are only being looked at. */
  chosen: boolean;
}

export interface SearchHit {
  conversation: Conversation;
  /** The latest turn that matches, of the chosen versions if any does, unless only the title does. */
  match: { turn: number; before: string; found: string; after: string } | null;
}

/** What was found for a draft, in its chat's collection and long files. */
export interface LookUp {
  passages: GivenPassage[];
  /** The places of the draft's files that are too long to be given whole. */
  searched: number[];
  notes: string[];
  /** Why the answer is unlikely to come from the documents. */
  warning: string | null;
}

export function withLookUp({ prompt, attachments }: Draft, lookUp: LookUp | undefined): Draft {
  return {
    prompt,
    attachments: attachments.map(({ name, text }, at) =>
      lookUp?.searched.includes(at) ? { name, text, searched: true } : { name, text },
    ),
    passages: lookUp?.passages,
  };
}

export interface ChatEstimate {
  promptTokens: number;
  /** Those that no saved state covers. */
  newTokens: number;
  contextTokens: number;
  secondsToFirstToken: number;
  /** The counting stopped once it was past the context. */
  uncounted?: true;
  /** The figures count its passages. Send the draft `withLookUp`. */
  lookUp?: LookUp;
}

const id = z.int().positive();
const ofConversation = z.object({ conversation: id });
const ofDraft = z.object({ conversation: id.nullable() });
const ofModel = z.object({ model: z.string() });
const ofTurn = z.object({ turn: id });
const exportFormat = z.enum(['markdown', 'json']);
export type ExportFormat = z.infer<typeof exportFormat>;

export const chatCalls = {
  /** Stores nothing. Null for text that is neither Unicode nor in `encoding`. */
  'chat.readFile': call(
    z.object({
      name: attachment.shape.name,
      base64: z.string(),
      encoding: encodingLabel.optional(),
    }),
  ).returns<ReadFile | null>(),
  /** A blank query lists every conversation, the most recently used first. */
  'chat.search': call(z.object({ query: z.string().max(CHAT_LIMITS.queryLength) })).returns<
    SearchHit[]
  >(),
  /** With `turn`, first chooses the versions that lead to it. */
  'chat.open': call(ofConversation.extend({ turn: id.optional() })).returns<Thread>(),
  /** The versions that lead to a turn, without choosing them. */
  'chat.peek': call(ofTurn).returns<Thread>(),
  'chat.rename': call(
    ofConversation.extend({ title: z.string().trim().min(1).max(CHAT_LIMITS.titleLength) }),
  ).returns(),
  'chat.configure': call(ofConversation.extend({ settings: chatSettings })).returns(),
  /** Can be undone with `chat.restore` for `undoSeconds`. The chat is then erased. */
  'chat.delete': call(ofConversation).returns(),
  'chat.restore': call(ofConversation).returns(),
  'chat.export': call(
    ofConversation.extend({ format: exportFormat, path: z.string().min(1) }),
  ).returns(),

  'chat.modelReasons': call(ofModel).returns<boolean>(),
  'chat.modelSampling': call(ofModel).returns<{ temperature: number; topP: number }>(),
  /** A null conversation is the chat that is not begun. */
  'chat.draft': call(ofDraft).returns<SavedDraft>(),
  'chat.saveDraft': call(ofDraft.extend({ parts: savedDraft.partial() })).returns(),
  /** The draft follows the turn `after`, or else the chosen versions. `dropped` has passages' keys. */
  'chat.estimate': call(
    ofDraft.extend({
      after: id.optional(),
      settings: chatSettings,
      draft,
      dropped: z.array(z.string()).max(1000).default([]),
    }),
  ).returns<ChatEstimate>(),
  'chat.create': call(z.object({ settings: chatSettings, message })).returns<Turn>(),
  'chat.send': call(ofConversation.extend({ message })).returns<Turn>(),
  /** Adds a version of a turn: an edit, which searches again, or without `prompt` a regenerate. */
  'chat.revise': call(ofTurn.extend({ prompt: promptText.optional() })).returns<Turn>(),
  /** Takes back the last message if its answer has not begun. */
  'chat.withdraw': call(ofTurn).returns<Draft>(),
  'chat.stop': call(ofConversation).returns(),
  /** Stops the chat that is being answered, or else the next in the queue. */
  'chat.stopCurrent': call(z.void()).returns<Conversation | null>(),
  'chat.continue': call(ofTurn).returns(),
  'chat.answerNow': call(ofTurn).returns(),
};

export interface ChatEvents {
  'chat.conversation': Conversation;
  'chat.deleted': { conversation: number };
  'chat.turn': Turn;
  /** Sent once the tokens are saved. `tokens` counts the whole answer's. */
  'chat.text': AnswerText & { turn: number; tokens: number };
  'chat.progress': { turn: number; progress: GenerationStatus };
}
