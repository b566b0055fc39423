import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import { describeSource } from '../checkpoint/source';
import {
  adviseRepair,
  damagedDrives,
  type DamageReport,
  type DriveDamage,
} from '../protocol/damage';
import type { ModelInfo, StorePlan, TaskProgress } from '../protocol/models';
import { printNote, showProgress } from './output';
import type { Session } from './session';

const FILES_NAMED = 3;

export function showTask(task: TaskProgress): void {
  const { doneBytes, totalBytes, bytesPerSecond, secondsLeft } = task;
  if (totalBytes === 0) return;
  const parts = [`${task.kind}: ${prettyBytes(doneBytes)} of ${prettyBytes(totalBytes)}`];
  if (task.message) parts.push(`waiting: ${task.message}`);
  else if (secondsLeft !== null) {
    const left = prettyMs(Math.max(1, Math.round(secondsLeft)) * 1000, { unitCount: 2 });
    parts.push(`${prettyBytes(bytesPerSecond)}/s`, `${left} left`);
  }
  showProgress(parts.join(', '), doneBytes / totalBytes);
}

async function showWaysOn({ client }: Session, name: string): Promise<void> {
  const model = await client.call('models.get', { name }).catch(() => undefined);
  if (model?.task?.state !== 'failed') return;
  const ways = ['"tributary resume" goes on, with --from if the source has moved.'];
  if (model.canCancelMove) ways.push('"tributary cancel-move" goes back.');
  if (model.task.kind === 'drafter') ways.push('"tributary remove-drafter" does without one.');
  printNote(ways.join(' '));
}

/** Shows an install or a move until it ends. */
export async function followTask(session: Session, name: string): Promise<ModelInfo> {
  const { client, signal, attached } = session;
  try {
    return await client.call('models.wait', { name }, { signal, onProgress: showTask });
  } catch (error) {
    if (!signal.aborted) await showWaysOn(session, name);
    throw error;
  } finally {
    if (signal.aborted) {
      printNote(attached ? 'It goes on in the app.' : 'Run the command again to go on from here.');
    }
  }
}

function stateOf({ status, task, available, damage }: ModelInfo): string {
  if (!task && !available) return 'unavailable';
  if (!task) return damagedDrives(damage).length > 0 ? 'needs repair' : status;
  const percent = Math.floor((100 * task.doneBytes) / (task.totalBytes || 1));
  return `${task.kind} ${task.state} at ${percent}%${task.message ? `: ${task.message}` : ''}`;
}

export function describeModel(model: ModelInfo): string {
  const copies = model.copies > 1 ? `, ${model.copies} copies` : '';
  const input = model.hasTokenizer ? '' : ', token ids only';
  const damaged = damagedDrives(model.damage).map(({ driveId }) => driveId);
  const drives = model.drives.map(({ id, folder, bytes, bytesPerSecond, present, retiring }) => {
    const facts = [prettyBytes(bytes), `${prettyBytes(bytesPerSecond)}/s`];
    if (retiring) facts.push('retiring');
    if (damaged.includes(id)) facts.push('damaged');
    if (!present) facts.push('missing');
    return `  ${folder}: ${facts.join(', ')}`;
  });
  const title = `${model.name} (${model.modelType}${copies}${input}): ${stateOf(model)}`;
  const { drafter } = model;
  const drafts = drafter
    ? [`  drafter: ${prettyBytes(drafter.bytes)}, from ${describeSource(drafter.source)}`]
    : [];
  return [title, ...drives, ...drafts].join('\n');
}

export function describePlan(plan: StorePlan): string {
  const drives = plan.drives.map(
    ({ folder, bytes, peakBytes, availableBytes, bytesPerSecond }) =>
      `${folder}: ${prettyBytes(bytes)}, ${prettyBytes(peakBytes)} at the peak, ` +
      `${prettyBytes(availableBytes)} available, ${prettyBytes(bytesPerSecond)}/s`,
  );
  const fit = plan.shortfallBytes > 0 ? `${prettyBytes(plan.shortfallBytes)} short` : 'It fits';
  const loss = plan.survivesLostDrive ? 'survives' : 'does not survive';
  const speed = prettyBytes(plan.bytesPerSecond);
  return [...drives, `${fit}. It reads at ${speed}/s and ${loss} a lost drive.`].join('\n');
}

function describeDriveDamage({
  folder,
  missing,
  damagedChunks,
  damagedFiles,
}: DriveDamage): string {
  if (missing) return `The drive ${folder} is missing.`;
  const faults = damagedFiles.slice(0, FILES_NAMED);
  if (damagedFiles.length > FILES_NAMED) faults.push(`${damagedFiles.length - FILES_NAMED} more`);
  if (damagedChunks > 0) faults.push(`${damagedChunks} ${damagedChunks > 1 ? 'chunks' : 'chunk'}`);
  return `The drive ${folder} has damage: ${faults.join(', ')}.`;
}

export function describeDamage({ name, source }: ModelInfo, report: DamageReport): string {
  const lines = report.drives.map(describeDriveDamage);
  if (report.drives.some(({ missing }) => missing)) {
    lines.push('Plug in what is missing, or run "tributary replace-drive".');
  }
  if (report.drives.some((drive) => !drive.missing)) {
    lines.push(
      adviseRepair(report, describeSource(source)),
      `Run "tributary repair --model ${name}".`,
    );
  }
  return lines.join(' ');
}
