import { toMarkdown } from 'mdast-util-to-markdown';
import {
  describeFindings,
  describeScope,
  isOpen,
  placeOf,
  type AuditReport,
  type Finding,
} from '../../protocol/audit';
import { bulletList, heading, paragraph, reportHeader } from '../exports/markdown';
import type { StoredJob } from '../storage/jobs';

/** The open findings in full, and a line for each of the others. */
export function markdownReport(job: StoredJob, report: AuditReport, skipped: string[]): string {
  const { findings, unaudited, earlier } = report;
  const list = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading(2, title), bulletList(lines)] : [];
  const brief = (finding: Finding): string => `${placeOf(finding)}: ${finding.problem}`;
  const present = findings.filter(({ change }) => change !== 'gone');
  return [
    reportHeader(job, []),
    paragraph(`${describeFindings(report)} ${describeScope(report)}`.trim()),
    ...findings.filter(isOpen).flatMap((finding) => section(finding, earlier !== null)),
    ...list('Gone', findings.filter(({ change }) => change === 'gone').map(brief)),
    ...list('Dismissed', present.filter(({ dismissed }) => dismissed).map(brief)),
    ...list('Not audited', unaudited),
    ...list('Skipped', skipped),
  ].join('\n');
}

function section(finding: Finding, compared: boolean): string[] {
  const { severity, change, problem, fix, code, line } = finding;
  const value = code
    .map(
      ({ number, text }) => `${number === line ? '>' : ' '}${String(number).padStart(5)}  ${text}`,
    )
    .join('\n');
  return [
    heading(2, `${placeOf(finding)} (${severity}${compared ? `, ${change}` : ''})`),
    paragraph(problem),
    ...(value ? [toMarkdown({ type: 'code', value })] : []),
    paragraph(`Fix: ${fix}`),
  ];
}
