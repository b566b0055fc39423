import { Button, DropdownMenu, IconButton } from '@radix-ui/themes';
import { Ellipsis, Pause, Play, RotateCw } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import { exportFormats, type JobSummary } from '../../app/protocol/batch';
import { client } from '../shared/client';
import { ConfirmDialog } from '../shared/ConfirmDialog';
import { useMenuCommand } from '../shared/menu-commands';
import { attempt } from '../shared/toasts';
import { RenameDialog } from './RenameDialog';
import { RetryDialog } from './RetryDialog';
import { showJob } from './route';
import { ScheduleDialog } from './ScheduleDialog';
import { exportJob, EXPORTS, importResults } from './transfers';

type Verb = 'pause' | 'resume' | 'retry' | 'cancel' | 'delete';

function ExportMenu({ job }: { job: JobSummary }): ReactElement {
  const [open, setOpen] = useState(false);
  useMenuCommand('export', () => setOpen(true));
  return (
    <DropdownMenu.Root open={open} onOpenChange={setOpen} modal={false}>
      <DropdownMenu.Trigger>
        <Button variant="soft" color="gray">
          Export <DropdownMenu.TriggerIcon />
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Content align="end">
        {exportFormats
          .filter((format) => format !== 'sarif' || job.isAudit)
          .map((format) => (
            <DropdownMenu.Item
              key={format}
              disabled={format === 'cluster' && job.succeeded === job.requests}
              onSelect={() => attempt(exportJob(job, format))}
            >
              {EXPORTS[format].label}…
            </DropdownMenu.Item>
          ))}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}

export function JobActions({ job }: { job: JobSummary }): ReactElement {
  const [dialog, setDialog] = useState<'rename' | 'schedule' | 'retry' | 'delete'>();
  const close = (): void => setDialog(undefined);
  const act = (verb: Verb): void => attempt(client.call(`batch.${verb}`, { job: job.id }));
  const stopped = job.state === 'paused' || job.state === 'cancelled';
  const over = job.state === 'done' || job.state === 'cancelled';
  const active = !stopped && !over;
  const runAgain = async (): Promise<void> =>
    showJob((await client.call('batch.runAgain', { job: job.id })).id);
  useMenuCommand('stop', () => act('pause'));

  return (
    <>
      {job.failed > 0 && (
        <Button
          variant="soft"
          color="gray"
          onClick={() => (job.cutOffAt === null ? act('retry') : setDialog('retry'))}
        >
          <RotateCw size={14} /> Retry failed
        </Button>
      )}
      {(active || stopped) && (
        <Button
          variant={active ? 'soft' : 'solid'}
          onClick={() => act(active ? 'pause' : 'resume')}
        >
          {active ? <Pause size={14} /> : <Play size={14} />} {active ? 'Pause' : 'Resume'}
        </Button>
      )}
      <ExportMenu job={job} />
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger>
          <IconButton variant="soft" color="gray" aria-label="More actions">
            <Ellipsis size={16} />
          </IconButton>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content align="end">
          <DropdownMenu.Item
            disabled={!over || !job.canRunAgain}
            onSelect={() => attempt(runAgain())}
          >
            Run again
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => setDialog('rename')}>Rename…</DropdownMenu.Item>
          <DropdownMenu.Item disabled={over} onSelect={() => setDialog('schedule')}>
            Schedule…
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => attempt(importResults(job))}>
            Import a cluster&apos;s output…
          </DropdownMenu.Item>
          <DropdownMenu.Separator />
          <DropdownMenu.Item disabled={over} onSelect={() => act('cancel')}>
            Cancel job
          </DropdownMenu.Item>
          <DropdownMenu.Item color="red" onSelect={() => setDialog('delete')}>
            Delete…
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Root>
      {dialog === 'rename' && <RenameDialog job={job} onClose={close} />}
      {dialog === 'schedule' && <ScheduleDialog job={job} onClose={close} />}
      {dialog === 'retry' && job.cutOffAt !== null && (
        <RetryDialog job={job.id} limit={job.cutOffAt} onClose={close} />
      )}
      {dialog === 'delete' && (
        <ConfirmDialog
          title={`Delete ${job.name}?`}
          description="Its results are deleted too. Files that you exported stay."
          confirmLabel="Delete"
          destructive
          onConfirm={() => act('delete')}
          onClose={close}
        />
      )}
    </>
  );
}
