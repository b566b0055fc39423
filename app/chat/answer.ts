import { complete, type CompletionRequest } from '../completion/complete';
import { contextProblem } from '../engine/request-checks';
import type { EngineService } from '../engine/service';
import type { HostContext } from '../base/context';
import type { ModelsService } from '../models/service';
import type { TurnStatus } from '../protocol/chat';
import type { GenerationStats } from '../protocol/engine';
import type { TextService } from '../text/service';
import { ifTooLong, renderPrompt, stateHolder, statesToSave } from './prompt';
import type { Threads } from './threads';
import type { Outcome, StoredTurn } from './turns';

export interface Dependencies {
  models: ModelsService;
  text: TextService;
  engine: EngineService;
  threads: Threads;
  emit: HostContext['emit'];
}

type AnswerControls = Pick<CompletionRequest, 'signal' | 'answerNow' | 'onStatus'>;

const ENDINGS = {
  stop: 'done',
  tool_calls: 'done',
  length: 'length',
  aborted: 'interrupted',
} satisfies Record<string, TurnStatus>;

/** Starts a turn's answer, or goes on with it, until it ends or is aborted. */
export async function answer(
  dependencies: Dependencies,
  turn: StoredTurn,
  controls: AnswerControls,
): Promise<Outcome> {
  const { models, engine, threads } = dependencies;
  const { settings } = turn;
  const model = models.get(settings.model);
  const { revision, contextLength } = model;
  if (turn.ids.length > 0 && turn.revision !== revision) {
    throw new Error(
      `${settings.model} has other weights than those that began this answer. Regenerate it.`,
    );
  }
  const source = threads.promptSource(turn, revision);
  const text = await dependencies.text.forModel(settings.model);
  const prompt = await renderPrompt(text, source, controls.signal).catch(ifTooLong);
  if (prompt instanceof Error) return { status: 'failed', error: prompt.message, tooLong: true };
  const error = contextProblem(prompt, model, { answerTokens: 1 });
  if (error) return { status: 'failed', error, tooLong: true };
  // An answer goes on as it began, so that its label holds for all of it.
  const begun = turn.ids.length > 0 && { device: turn.device, trunk: turn.trunk };
  const limits = begun || (await engine.numericsFor({ device: settings.device }));
  threads.turns.setOrigin(turn.id, revision, limits);
  if (limits.device !== turn.device || limits.trunk !== turn.trunk) threads.announceTurn(turn.id);

  const result = await complete(engine.generate, text, {
    ...controls,
    model: settings.model,
    limits,
    format: 'chat',
    prompt,
    sampled: turn.ids,
    maxTokens: tokenLimit(turn) ?? contextLength,
    sampling: {
      temperature: settings.temperature ?? text.sampling.temperature,
      topP: settings.topP ?? text.sampling.topP,
      seed: turn.seed,
    },
    saveStatesAt: await statesToSave(text, source, prompt, controls.signal),
    stateHolder: stateHolder(turn.conversation),
    onUpdate: recorder(dependencies, turn),
  });
  return { status: ENDINGS[result.finish], stats: combineStats(turn.stats, result.stats) };
}

/** An answer that was cut off ends where it would have; one that reached the limit gets as much again. */
function tokenLimit({ settings: { maxTokens }, ids }: StoredTurn): number | null {
  return maxTokens && (Math.floor(ids.length / maxTokens) + 1) * maxTokens;
}

/** Saves each token and only then shows it. */
function recorder(
  { threads, emit }: Dependencies,
  turn: StoredTurn,
): CompletionRequest['onUpdate'] {
  let tokens = turn.ids.length;
  let repeats = tokens > 0;
  let previous: number | undefined;
  return ({ ids, reasoning, answer }) => {
    if (repeats) {
      // The text so far replaces the stored one, which may end in half a character.
      repeats = false;
      threads.turns.setText(turn.id, reasoning, answer);
      threads.announceTurn(turn.id);
      return;
    }
    const now = performance.now();
    const reasoningSeconds = reasoning ? (now - (previous ?? now)) / 1000 : 0;
    previous = now;
    tokens += ids.length;
    threads.turns.append(turn.id, { ids, reasoning, answer, reasoningSeconds });
    emit('chat.text', { turn: turn.id, tokens, reasoning, answer, reasoningSeconds });
  };
}

/** Speeds are those of the latest run that gave tokens; reads add up over all runs. */
function combineStats(
  earlier: GenerationStats | null,
  latest: GenerationStats | null,
): GenerationStats | null {
  if (!earlier || !latest) return latest ?? earlier;
  const speeds = latest.generatedTokens > 0 ? latest : earlier;
  return { ...speeds, bytesRead: earlier.bytesRead + latest.bytesRead };
}
