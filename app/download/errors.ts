/** A fault that time may cure: no network, a busy Hub, an expired link. */
export class TransientError extends Error {
  readonly transient = true;

  /** `waitSeconds` is how long the server asked to be left alone. */
  constructor(
    message: string,
    readonly waitSeconds = 0,
  ) {
    super(message);
  }
}

/** What a request was for, in the words that its errors use. */
export interface Subject {
  repository: string;
  revision: string;
  file?: string;
}

/** The Hub counts requests in windows of five minutes. */
const LONGEST_WAIT_SECONDS = 600;
const GIVE_TOKEN = 'give an access token, in the setup wizard or as HF_TOKEN';

/** `Retry-After` is seconds or a date; the Hub's `RateLimit` gives seconds as `t`. */
export function requestedWait(headers: Headers): number {
  const retryAfter = headers.get('retry-after') ?? '';
  const waits = [
    Number(retryAfter) || (Date.parse(retryAfter) - Date.now()) / 1000,
    Number(/\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1]),
  ];
  return Math.min(LONGEST_WAIT_SECONDS, Math.max(0, ...waits.filter(Number.isFinite)));
}

function refusalReason(response: Response, subject: Subject, hasToken: boolean): string {
  const { repository, revision, file } = subject;
  const page = `${new URL(response.url).origin}/${repository}`;
  const code = response.headers.get('x-error-code');
  if (code === 'GatedRepo') {
    const then = hasToken ? 'with the account that your token belongs to' : `and ${GIVE_TOKEN}`;
    return `${repository} is gated. Accept its terms at ${page} ${then}.`;
  }
  if (code === 'RevisionNotFound') return `${repository} has no revision "${revision}".`;
  if (file && (code === 'EntryNotFound' || response.status === 404)) {
    return `${repository} has no file ${file}.`;
  }
  if (hasToken && response.status === 401 && code !== 'RepoNotFound') {
    return `The Hub did not accept your access token for ${repository}. It may have expired.`;
  }
  // To hide private models, the Hub answers 401 for one that does not exist.
  if (response.status === 401 || response.status === 404) {
    const orElse = hasToken ? 'that your token may read it' : `if it is private ${GIVE_TOKEN}`;
    return `The Hub has no model ${repository}. Check the spelling, and ${orElse}.`;
  }
  return `The Hub refused ${file ?? 'access'} for ${repository} (HTTP ${response.status}).`;
}

/** Explains an answer of the Hub itself that is not a success. */
export function hubFailure(response: Response, subject: Subject, hasToken: boolean): Error {
  const { status, headers } = response;
  if (status === 429) {
    const advice = hasToken ? '' : ' An access token raises the limit.';
    return new TransientError(`The Hub is limiting requests.${advice}`, requestedWait(headers));
  }
  if (status === 408 || status >= 500) {
    return new TransientError(`The Hub is unavailable (HTTP ${status}).`, requestedWait(headers));
  }
  return new Error(refusalReason(response, subject, hasToken));
}

/** `fetch` wraps the reason in errors that say only that it failed. */
export function networkReason(error: unknown): string {
  const { cause, code, syscall, message } = error as NodeJS.ErrnoException;
  if (cause) return networkReason(cause);
  return (syscall || !message ? code : undefined) ?? message;
}
