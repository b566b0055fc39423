import { z } from 'zod';
import { severities, type AuditScope } from '../../protocol/audit';
import { type JobSpec, type Source } from '../../protocol/batch';
import { changedSince, currentCommit } from '../inputs/git';
import type { SourceOf } from '../inputs/input';
import type { JobRequest } from '../storage/requests';
import { filesOf } from './input';

/** The severity comes after the problem, so that the model judges what it has described. */
export const auditAnswer = z.strictObject({
  findings: z.array(
    z.strictObject({
      file: z.string(),
      line: z.int().min(1).max(9_999_999),
      problem: z.string(),
      severity: z.enum(severities),
      fix: z.string(),
    }),
  ),
});

const isAudit = (source: Source): source is SourceOf<'folder'> =>
  source.kind === 'folder' && source.findings === true;

/** An audit reads source and answers with findings, whatever else its spec says. */
export function withAuditForm(spec: JobSpec): JobSpec {
  const { source, settings } = spec;
  if (!isAudit(source)) return spec;
  const schema = { ...z.toJSONSchema(auditAnswer, { target: 'draft-7' }) };
  delete schema.$schema;
  return {
    ...spec,
    source: { ...source, asSource: true },
    settings: { ...settings, answer: { kind: 'schema', schema } },
  };
}

/** Null for any job but an audit. */
export async function auditScope(
  source: Source,
  requests: JobRequest[],
): Promise<AuditScope | null> {
  if (!isAudit(source)) return null;
  const commit = await currentCommit(source.path);
  const uncommitted =
    commit !== null && requests.flatMap(filesOf).some(await changedSince(source.path, commit));
  return { folder: source.path, commit, uncommitted, since: source.since ?? null };
}
