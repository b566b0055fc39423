import { pathToFileURL } from 'node:url';
import type { AuditReport, Finding, Severity } from '../../protocol/audit';
import type { StoredJob } from '../storage/jobs';

const LEVELS: Record<Severity, string> = {
  critical: 'error',
  high: 'error',
  medium: 'warning',
  low: 'note',
};
const BASELINE_STATES: Record<Finding['change'], string> = {
  new: 'new',
  remaining: 'unchanged',
  gone: 'absent',
};
const FOLDER = 'SRCROOT';

/** SARIF reads brackets as a link and braces as a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

/** A SARIF 2.1.0 log, with a rule for each severity. */
export function sarifLog(job: StoredJob, report: AuditReport, skipped: string[]): string {
  const { folder, commit, uncommitted, since, earlier, findings, unaudited } = report;
  const rules = Object.entries(LEVELS).map(([id, level]) => ({
    id,
    shortDescription: { text: `A flaw that the model rated ${id}` },
    defaultConfiguration: { level },
  }));
  const toolExecutionNotifications = [
    ...unaudited.map((line) => ({ level: 'error', message: message(`Not audited: ${line}`) })),
    ...skipped.map((line) => ({ level: 'note', message: message(`Skipped: ${line}`) })),
  ];
  const run = {
    tool: { driver: { name: 'Tributary', rules } },
    invocations: [{ executionSuccessful: unaudited.length === 0, toolExecutionNotifications }],
    originalUriBaseIds: { [FOLDER]: { uri: pathToFileURL(`${folder}/`).href } },
    results: findings.map((finding) => resultOf(finding, earlier !== null)),
    properties: { model: job.model, commit, uncommitted, since },
  };
  return `${JSON.stringify({ version: '2.1.0', runs: [run] }, null, 2)}\n`;
}

function resultOf(finding: Finding, compared: boolean): object {
  const { id, file, line, severity, problem, fix, code, change, dismissed } = finding;
  const uri = file.split('/').map(encodeURIComponent).join('/');
  const text = code.find(({ number }) => number === line)?.text;
  const region = line === null ? undefined : { startLine: line, snippet: { text } };
  return {
    ruleId: severity,
    level: LEVELS[severity],
    message: message(`${problem}\n\nFix: ${fix}`),
    locations: [{ physicalLocation: { artifactLocation: { uri, uriBaseId: FOLDER }, region } }],
    partialFingerprints: { 'tributaryLine/v1': id },
    baselineState: compared ? BASELINE_STATES[change] : undefined,
    suppressions: dismissed ? [{ kind: 'external' }] : [],
  };
}
