import multipart, { type MultipartFile } from '@fastify/multipart';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { createReadStream } from 'node:fs';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import { MAX_JOB_BYTES } from '../../batch/limits';
import { newId } from '../../completion/openai-response';
import { errorMessage } from '../../protocol/messages';
import { InvalidInput, parseWith } from '../../text/validation';
import { ApiError } from '../errors';
import type { Files, StoredFile } from './files';
import { pageOf } from './page';

const FORM_LIMITS = { fileSize: MAX_JOB_BYTES, files: 1, fields: 8, fieldSize: 1000 };
const FILES_A_PAGE = 10_000;

const uploadFields = z.strictObject({ purpose: z.literal('batch', 'Only "batch" is supported') });
const listQuery = z.object({
  purpose: z.string().optional(),
  order: z.enum(['asc', 'desc']).default('desc'),
});

type ById = { Params: { id: string } };

const purposeOf = ({ job }: StoredFile): string => (job === null ? 'batch' : 'batch_output');

function fileObject(file: StoredFile): object {
  const { id, bytes, filename, createdAt } = file;
  return {
    id,
    object: 'file',
    bytes,
    created_at: Math.floor(createdAt / 1000),
    filename,
    purpose: purposeOf(file),
    status: 'processed',
  };
}

async function* contentOf({ file }: MultipartFile): AsyncGenerator<Buffer> {
  yield* file as AsyncIterable<Buffer>;
  if (!file.truncated) return;
  const message = `The file is over the limit of ${prettyBytes(MAX_JOB_BYTES)}.`;
  throw new ApiError(413, 'file_too_large', message, 'file');
}

/** The form's fields may come before or after its file. */
async function receive(request: FastifyRequest, files: Files): Promise<StoredFile> {
  const id = newId('file-');
  const fields = new Map<string, unknown>();
  try {
    for await (const part of request.parts()) {
      if (part.type === 'field') fields.set(part.fieldname, part.value);
      else await files.upload(id, part.filename || id, contentOf(part));
    }
    if (!files.find(id)) throw new InvalidInput('Expected a file', 'file');
    parseWith(uploadFields, Object.fromEntries(fields));
    return files.get(id);
  } catch (error) {
    files.delete(id);
    // What is left unread would block the connection for its next request.
    request.raw.unpipe().resume();
    const isDiskFault = error instanceof Error && 'syscall' in error;
    if (isDiskFault || error instanceof ApiError || error instanceof InvalidInput) throw error;
    throw new InvalidInput(`Expected a multipart form with one file: ${errorMessage(error)}`);
  }
}

function listFiles(files: Files, query: unknown): object {
  const { purpose, order } = parseWith(listQuery, query);
  const all = order === 'asc' ? files.all().reverse() : files.all();
  const shows = (file: StoredFile): boolean =>
    !file.deleted && (!purpose || purpose === purposeOf(file));
  const page = pageOf(all, query, FILES_A_PAGE, shows);
  return { ...page, data: page.data.map(fileObject) };
}

export async function addFileRoutes(server: FastifyInstance, files: Files): Promise<void> {
  await server.register(multipart, { limits: FORM_LIMITS, throwFileSizeLimit: false });
  server.post('/v1/files', async (request) => fileObject(await receive(request, files)));
  server.get('/v1/files', ({ query }) => listFiles(files, query));
  server.get<ById>('/v1/files/:id', ({ params }) => fileObject(files.get(params.id)));
  server.get<ById>('/v1/files/:id/content', ({ params }, reply) => {
    const { id, bytes } = files.get(params.id);
    reply.type('application/octet-stream').header('content-length', bytes);
    return createReadStream(files.pathOf(id));
  });
  server.delete<ById>('/v1/files/:id', ({ params }) => {
    const { id } = files.get(params.id);
    files.delete(id);
    return { id, object: 'file', deleted: true };
  });
}
