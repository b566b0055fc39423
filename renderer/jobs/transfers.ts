import { describeLeftOut, type ExportFormat, type JobSummary } from '../../app/protocol/batch';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { folderName, formatCount, formatQuantity } from '../shared/format';
import { showToast } from '../shared/toasts';

export const EXPORTS: Record<ExportFormat, { label: string; extension: string }> = {
  csv: { label: 'CSV table', extension: 'csv' },
  xlsx: { label: 'Excel workbook', extension: 'xlsx' },
  markdown: { label: 'Markdown report', extension: 'md' },
  sarif: { label: 'SARIF findings', extension: 'sarif' },
  jsonl: { label: 'OpenAI Batch output', extension: 'jsonl' },
  cluster: { label: 'Unfinished requests, for vLLM', extension: 'jsonl' },
};

export async function exportJob(job: JobSummary, format: ExportFormat): Promise<void> {
  const { label, extension } = EXPORTS[format];
  const stem = job.name.replace(/\.\w+$/, '').replace(/[/:]/g, '-');
  const path = await bridge.pickSavePath({
    title: `Export: ${label}`,
    defaultName: `${stem} ${format === 'cluster' ? 'requests' : 'results'}.${extension}`,
    filters: [{ name: label, extensions: [extension] }],
  });
  if (!path) return;
  const exported = await client.call('batch.export', { job: job.id, path, format });
  const rest = exported.leftOut > 0 ? `. ${describeLeftOut(exported)}` : '';
  showToast(
    `Exported ${formatQuantity(exported.requests, 'request')} to ${folderName(path)}${rest}`,
    {
      label: 'Show',
      run: () => bridge.reveal(path),
    },
  );
}

export async function importResults(job: JobSummary): Promise<void> {
  const [path] = await bridge.pickFiles({ title: "Import a cluster's output" });
  if (!path) return;
  const { imported, alreadyDone } = await client.call('batch.import', { job: job.id, path });
  const kept = alreadyDone > 0 ? `; the job already had ${formatCount(alreadyDone)}` : '';
  showToast(`Imported ${formatQuantity(imported, 'result')}${kept}`);
}
