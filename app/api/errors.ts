import { errorMessage } from '../protocol/messages';
import { InvalidInput, UNSUPPORTED_FIELD } from '../text/validation';

/** A refusal, with the status and code that OpenAI's API would give it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
  ) {
    super(message);
  }

  get body(): object {
    const { status, message, param, code } = this;
    const refusal = status === 429 ? 'rate_limit_error' : 'invalid_request_error';
    return { error: { message, type: status < 500 ? refusal : 'server_error', param, code } };
  }
}

export function notFound(kind: string, name: string, param: string | null = null): ApiError {
  return new ApiError(404, `${kind}_not_found`, `There is no ${kind} "${name}".`, param);
}

/** `fieldNames` are a route's own names for the fields of a chat completion. */
export function toApiError(error: unknown, fieldNames: Record<string, string> = {}): ApiError {
  const classified = classify(error);
  const { status, code, message, param } = classified;
  const field = param?.split(/[.[]/, 1)[0] ?? '';
  // A body that has such a field itself was refused for that.
  if (!Object.hasOwn(fieldNames, field) || message.endsWith(UNSUPPORTED_FIELD)) return classified;
  const own = fieldNames[field]!;
  return new ApiError(status, code, message.replace(`${param}: `, `${own}: `), own);
}

function classify(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const message = errorMessage(error);
  if (error instanceof InvalidInput) {
    return new ApiError(400, 'invalid_request', message, error.field);
  }
  // Fastify's own errors carry their status.
  const { statusCode = 500 } = error as { statusCode?: number };
  return new ApiError(statusCode, statusCode < 500 ? 'invalid_request' : 'server_error', message);
}
