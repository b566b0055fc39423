import { startTransition, useActionState } from 'react';
import { errorMessage } from '../../app/protocol/messages';

interface Action {
  run: () => void;
  pending: boolean;
  error: string | undefined;
}

/** A button's work, whose failure stays in view until the next try. */
export function useAction(work: () => Promise<unknown>): Action {
  const [error, dispatch, pending] = useActionState<string | undefined>(
    () => work().then(() => undefined, errorMessage),
    undefined,
  );
  return { run: () => startTransition(dispatch), pending, error: pending ? undefined : error };
}
