import type { FastifyRequest } from 'fastify';
import type { ApiError } from '../errors';

export const MESSAGES_URL = '/v1/messages';

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
};

export function isAnthropic({ url, headers }: FastifyRequest): boolean {
  return url.startsWith(MESSAGES_URL) || 'anthropic-version' in headers;
}

export function anthropicError({ status, code, message }: ApiError): object {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  // Clients look for these words, and then shorten the conversation.
  const opening = code === 'context_length_exceeded' ? 'prompt is too long. ' : '';
  return { type: 'error', error: { type, message: opening + message }, request_id: null };
}
