import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { placeOf, severities, type AuditReport, type Finding } from '../../protocol/audit';
import { promptText } from '../request-body';
import { outcomeOf } from '../result';
import type { StoredJob } from '../storage/jobs';
import type { StoredRequest } from '../storage/requests';
import type { BatchStore } from '../storage/store';
import { filesOf } from './input';
import { codeInPrompt } from './numbered-code';
import { auditAnswer } from './spec';

type Found = Omit<Finding, 'change' | 'dismissed'>;

interface Gathered {
  found: Found[];
  /** The files of which every part has an answer. */
  audited: Set<string>;
  unaudited: string[];
}

const CONTEXT_LINES = 4;
const SHOWN_CHARACTERS = 400;

export async function auditReport(store: BatchStore, job: StoredJob): Promise<AuditReport> {
  const scope = store.audits.scope(job.id);
  if (!scope) throw new Error(`${job.name} is not a code audit.`);
  const earlier = store.audits.earlier(job.id);
  const now = await gather(store, job);
  const before = earlier ? (await gather(store, store.jobs.get(earlier.job))).found : [];
  const [idsNow, idsBefore] = [now.found, before].map((all) => new Set(all.map(({ id }) => id)));
  // A finding in a file that was not looked at this time may well be there still.
  const isSettled = (file: string): boolean =>
    now.audited.has(file) || (existsSync(scope.folder) && !existsSync(join(scope.folder, file)));
  const gone = before.filter(({ id, file }) => !idsNow!.has(id) && isSettled(file));
  const dismissed = store.audits.dismissed(job.id);
  const marked = (found: Found, change: Finding['change']): Finding => ({
    ...found,
    change,
    dismissed: dismissed.has(found.id),
  });
  const findings = [
    ...now.found.map((found) => marked(found, idsBefore!.has(found.id) ? 'remaining' : 'new')),
    ...gone.map((found) => marked(found, 'gone')),
  ].sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  return {
    ...scope,
    earlier: earlier ? { commit: earlier.commit, createdAt: earlier.createdAt } : null,
    findings,
    unaudited: now.unaudited,
  };
}

async function gather({ requests }: BatchStore, job: StoredJob): Promise<Gathered> {
  const found: Found[] = [];
  const unaudited: string[] = [];
  const audited = new Set<string>();
  const unfinished = new Set<string>();
  const repeats = new Map<string, number>();
  for await (const request of requests.all(job)) {
    const files = filesOf(request);
    for (const file of files) (request.status === 200 ? audited : unfinished).add(file);
    if (request.status !== 200) {
      unaudited.push(`${files.join(', ')}: ${outcomeOf(request).error || 'not answered yet'}`);
      continue;
    }
    for (const { anchor, ...finding } of findingsOf(request)) {
      const repeat = repeats.get(anchor) ?? 0;
      repeats.set(anchor, repeat + 1);
      const id = createHash('sha256').update(`${repeat}:${anchor}`).digest('hex').slice(0, 32);
      found.push({ ...finding, id, job: job.id });
    }
  }
  for (const file of unfinished) audited.delete(file);
  return { found, audited, unaudited };
}

/** A model words a finding anew each time, so its `anchor` is the code that it points at. */
function findingsOf(request: StoredRequest): (Omit<Found, 'id' | 'job'> & { anchor: string })[] {
  const { findings } = auditAnswer.parse(JSON.parse(outcomeOf(request).answer));
  if (findings.length === 0) return [];
  const files = filesOf(request);
  const shown = codeInPrompt(promptText(request));
  return findings
    .toSorted((a, b) => a.line - b.line)
    .map((finding) => {
      const meant = fileMeant(finding.file, files);
      const file = meant ?? files[0]!;
      const lines = (meant && shown.get(meant)) || [];
      const pointed = lines.find(({ number }) => number === finding.line);
      const code = lines
        .filter(({ number }) => pointed && Math.abs(number - pointed.number) <= CONTEXT_LINES)
        .map(({ number, text }) => ({ number, text: text.slice(0, SHOWN_CHARACTERS) }));
      const anchor = JSON.stringify([file, pointed?.text.trim() ?? finding.problem]);
      const line = pointed?.number ?? null;
      const problem = pointed
        ? finding.problem
        : `${finding.problem} (The model placed this at ${placeOf(finding)}, which it was not shown.)`;
      return { ...finding, problem, file, line, code, anchor, position: request.position };
    });
}

/** The files of a request share a folder, so a name alone tells them apart. */
function fileMeant(named: string, files: string[]): string | undefined {
  if (files.length === 1) return files[0];
  return files.find((file) => posix.basename(file) === posix.basename(named));
}
