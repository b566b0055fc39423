import { useEffect, useState } from 'react';
import type { ChatEstimate } from '../../app/protocol/chat';
import type { CallInput } from '../../app/protocol/client';
import { errorMessage } from '../../app/protocol/messages';
import { client } from '../shared/client';

const TYPING_PAUSE_MS = 250;

type Request = CallInput<'chat.estimate'>;

interface Estimated {
  /** What it is for. While the user types, that is an earlier draft. */
  request?: Request;
  estimate?: ChatEstimate;
  error?: string;
}

/** What sending a draft would cost. Empty while that is unknown, or with `wanted` false. */
export function useEstimate(request: Request, wanted: boolean): Estimated {
  const [estimated, setEstimated] = useState<Estimated>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const settle = (outcome: Estimated): void => {
      if (!signal.aborted) setEstimated(outcome);
    };
    const timer = setTimeout(() => {
      if (!wanted) return settle({});
      client.call('chat.estimate', request, { signal }).then(
        (estimate) => settle({ request, estimate }),
        (error: unknown) => settle({ request, error: errorMessage(error) }),
      );
    }, TYPING_PAUSE_MS);
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [request, wanted]);
  return wanted ? estimated : {};
}
