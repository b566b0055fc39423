import type { Dependencies } from './answer';
import { renderPrompt, stateHolder } from './prompt';

/**
 * Version 0.1 did not record whose each saved state is. Finds those of the chats that remain by
 * their tokens, so that they are not erased with a deleted chat's.
 */
export async function claimUnheldStates({ engine, text, threads }: Dependencies): Promise<void> {
  for (const { id } of threads.conversations.list()) {
    for (const turn of threads.turns.inConversation(id)) {
      if (!engine.hasUnheldStates()) return;
      const { revision, settings, ids } = turn;
      if (revision === null) continue;
      try {
        const source = threads.promptSource(turn, revision);
        const prompt = await renderPrompt(await text.forModel(settings.model), source);
        engine.holdStates(stateHolder(id), revision, turn, [...prompt, ...ids]);
      } catch {
        // Its model is away. Losing the state costs only time.
      }
    }
  }
}
