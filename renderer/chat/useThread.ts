import { useCallback, useEffect, useState } from 'react';
import type { ChatSettings, Thread, Turn } from '../../app/protocol/chat';
import { DisconnectedError } from '../../app/protocol/client';
import { errorMessage } from '../../app/protocol/messages';
import { client, onConnected } from '../shared/client';
import { useEvent } from '../shared/useEvent';

export interface LiveThread {
  thread: Thread | null;
  error: string | null;
  /** Reads the thread again, with `turn` among its chosen versions. */
  open: (turn?: number) => Promise<void>;
  configure: (settings: ChatSettings) => Promise<void>;
}

/** A conversation, kept up to date as its answers stream. `wanted` is shown but not chosen. */
export function useThread(conversation: number, wanted: number | undefined): LiveThread {
  const [thread, setThread] = useState<Thread | null>(null);
  const [error, setError] = useState<string | null>(null);

  const show = useCallback(
    (reading: Promise<Thread>) =>
      reading.then(
        (opened) => {
          setThread(opened);
          setError(null);
        },
        (cause: unknown) => {
          if (!(cause instanceof DisconnectedError)) setError(errorMessage(cause));
        },
      ),
    [],
  );
  const open = useCallback(
    (turn?: number) => show(client.call('chat.open', { conversation, turn })),
    [show, conversation],
  );
  useEffect(() => {
    let turn = wanted;
    return onConnected(() => {
      void (turn === undefined ? open() : show(client.call('chat.peek', { turn })));
      turn = undefined;
    });
  }, [show, open, wanted]);

  function change(id: number, update: (turn: Turn) => Turn): void {
    setThread((shown) => {
      if (!shown?.turns.some((turn) => turn.id === id)) return shown;
      return { ...shown, turns: shown.turns.map((turn) => (turn.id === id ? update(turn) : turn)) };
    });
  }

  useEvent('chat.conversation', (latest) => {
    if (latest.id === conversation)
      setThread((shown) => shown && { ...shown, conversation: latest });
  });
  useEvent('chat.turn', (latest) => {
    if (latest.conversation !== conversation) return;
    change(latest.id, () => latest);
    // A look at other versions ends when the user asks for something, not when an answer does.
    const outdated =
      thread?.chosen === false
        ? latest.status === 'queued'
        : !thread?.turns.some(({ id }) => id === latest.id);
    if (outdated) void open();
  });
  useEvent('chat.progress', ({ turn, progress }) =>
    change(turn, (shown) => ({ ...shown, progress })),
  );
  useEvent('chat.text', ({ turn, tokens, reasoning, answer, reasoningSeconds }) =>
    change(turn, (shown) => ({
      ...shown,
      tokens,
      reasoning: shown.reasoning + reasoning,
      answer: shown.answer + answer,
      reasoningSeconds: shown.reasoningSeconds + reasoningSeconds,
    })),
  );

  async function configure(settings: ChatSettings): Promise<void> {
    await client.call('chat.configure', { conversation, settings });
    setThread((shown) => shown && { ...shown, settings });
  }

  return { thread, error, open, configure };
}
