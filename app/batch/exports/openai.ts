import { storedResponse } from '../result';
import type { StoredRequest } from '../storage/requests';

/** A line of OpenAI Batch output. A failure is in both places where readers look for one. */
export function outputLine(job: string, request: StoredRequest, skipped: string[] = []): string {
  const body = storedResponse(request);
  const key = `${job.replace('batch_', '')}_${request.position}`;
  const line = {
    id: `batch_req_${key}`,
    custom_id: request.customId,
    response: { status_code: request.status, request_id: `req_${key}`, body },
    error: body.error ? { code: body.error.code, message: body.error.message } : null,
    ...(skipped.length > 0 && { skipped_in_job: skipped }),
  };
  return `${JSON.stringify(line)}\n`;
}
