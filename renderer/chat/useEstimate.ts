import { useEffect, useState } from 'react';
import type { ChatEstimate } from '../../app/protocol/chat';
import type { CallInput } from '../../app/protocol/client';
import { client } from '../shared/client';

const TYPING_PAUSE_MS = 250;

/** What sending a draft would cost. Null while that is unknown, or with `wanted` false. */
export function useEstimate(
  { conversation, after, settings, draft }: CallInput<'chat.estimate'>,
  wanted: boolean,
): ChatEstimate | null {
  const [estimate, setEstimate] = useState<ChatEstimate | null>(null);
  useEffect(() => {
    let current = true;
    const timer = setTimeout(() => {
      const request = wanted
        ? client.call('chat.estimate', { conversation, after, settings, draft })
        : Promise.resolve(null);
      // Whatever stops an estimate is reported when the message is sent.
      void request.catch(() => null).then((latest) => current && setEstimate(latest));
    }, TYPING_PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [conversation, after, settings, draft, wanted]);
  return wanted ? estimate : null;
}
