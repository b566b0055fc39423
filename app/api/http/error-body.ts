import type { FastifyRequest } from 'fastify';
import type { ApiError } from '../errors';
import { anthropicError, isAnthropic } from '../messages/errors';

/** In the shape that the request's client knows. */
export function errorBodyFor(request: FastifyRequest, error: ApiError): object {
  return isAnthropic(request) ? anthropicError(error) : error.body;
}
