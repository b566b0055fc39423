/** The gravest first. */
export const severities = ['critical', 'high', 'medium', 'low'] as const;
export type Severity = (typeof severities)[number];

/** An audit's default limit. An answer that is cut off loses all its findings. */
export const AUDIT_MAX_TOKENS = 2048;

export interface CodeLine {
  number: number;
  text: string;
}

export interface Finding {
  /** The same in a later audit while the file has that line's text, wherever it moves. */
  id: string;
  /** The request that it came from. A finding that is gone is of the earlier audit. */
  job: string;
  position: number;
  /** Relative to the audited folder. */
  file: string;
  /** Null if the model named a file or line that it was not shown. */
  line: number | null;
  severity: Severity;
  problem: string;
  fix: string;
  /** The line and those around it, as they were audited. */
  code: CodeLine[];
  change: 'new' | 'remaining' | 'gone';
  dismissed: boolean;
}

export interface AuditScope {
  folder: string;
  /** Null outside a Git repository. */
  commit: string | null;
  /** Some audited file was not as in the commit. */
  uncommitted: boolean;
  /** Only files that differ from this were audited. */
  since: string | null;
}

export interface AuditReport extends AuditScope {
  /** The audit that `change` compares with. Without one, every finding is new. */
  earlier: { commit: string | null; createdAt: number } | null;
  /** The gravest first. */
  findings: Finding[];
  /** The requests that have no answer, each with its reason. */
  unaudited: string[];
}

export function isOpen({ change, dismissed }: Finding): boolean {
  return change !== 'gone' && !dismissed;
}

export function placeOf({ file, line }: Pick<Finding, 'file' | 'line'>): string {
  return line === null ? file : `${file}:${line}`;
}

/** What was audited, and what it is compared with. */
export function describeScope({ commit, uncommitted, since, earlier }: AuditReport): string {
  const short = (hash: string): string => hash.slice(0, 8);
  const day = (time: number): string =>
    new Date(time).toLocaleDateString('en-GB', { dateStyle: 'medium' });
  const ofCommit = earlier?.commit ? ` (${short(earlier.commit)})` : '';
  return [
    commit && `Commit ${short(commit)}${uncommitted ? ', with uncommitted changes' : ''}.`,
    since && `Only what changed since ${since}.`,
    earlier && `Compared with the audit of ${day(earlier.createdAt)}${ofCommit}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeFindings({ findings, earlier }: AuditReport): string {
  const count = (wanted: (finding: Finding) => boolean): number => findings.filter(wanted).length;
  const open = (change: Finding['change']): number =>
    count((finding) => isOpen(finding) && finding.change === change);
  const dismissed = count((finding) => finding.dismissed && finding.change !== 'gone');
  const gone = count(({ change }) => change === 'gone');
  const counts = earlier
    ? `${open('new')} new, ${open('remaining')} remaining, ${gone} gone`
    : `${open('new')} open`;
  return `Findings: ${counts}${dismissed > 0 ? `, ${dismissed} dismissed` : ''}.`;
}
