import { toast } from 'sonner';
import { errorMessage } from '../../app/protocol/messages';

const LONG_MS = 12_000;
const NOTICED_MS = 500;

interface ToastAction {
  label: string;
  run: () => unknown;
  /** Without this, the toast stays for as long as the pointer rests on it. */
  expiresInMs?: number;
}

/** For example `showToast('Chat deleted', { label: 'Undo', run: restore })`. */
export function showToast(text: string, action?: ToastAction): void {
  if (!action) return void toast(text);
  const onClick = (): void => attempt(Promise.resolve().then(action.run));
  const id = toast(text, { duration: LONG_MS, action: { label: action.label, onClick } });
  if (action.expiresInMs) setTimeout(() => toast.dismiss(id), action.expiresInMs);
}

/** Shows `text` for as long as the work lasts, unless that is too short to notice. */
export function whileToasting<Result>(text: string, work: Promise<Result>): Promise<Result> {
  let id: string | number | undefined;
  const timer = setTimeout(() => (id = toast.loading(text)), NOTICED_MS);
  return work.finally(() => {
    clearTimeout(timer);
    if (id !== undefined) toast.dismiss(id);
  });
}

export function showError(error: unknown): void {
  const text = errorMessage(error);
  toast.error(text, { id: text, duration: LONG_MS, closeButton: true });
}

/** For an event handler's work: a failure is shown, and nothing waits for it. */
export function attempt(work: Promise<unknown>): void {
  work.catch(showError);
}
