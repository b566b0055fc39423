import { Button, DropdownMenu, Flex, IconButton, Progress, Tabs, Text } from '@radix-ui/themes';
import { Ellipsis } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import { describeCounts } from '../../app/protocol/batch';
import { describeProgress, type CollectionSummary } from '../../app/protocol/collections';
import { configureNewChat, loadDraft } from '../chat/drafts';
import { formatMoment, shownJobState } from '../jobs/labels';
import { Skipped, StateBadge } from '../jobs/parts';
import { showJob } from '../jobs/route';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { ConfirmDialog } from '../shared/ConfirmDialog';
import { Figure } from '../shared/Figure';
import { formatCount } from '../shared/format';
import { navigate } from '../shared/navigation';
import { Notice } from '../shared/Notice';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { chooseFolderAgain, updateCollection } from './actions';
import { CatalogueTab } from './CatalogueTab';
import { EmbedderCard } from './EmbedderCard';
import { SearchTab } from './SearchTab';
import { StudyDialog } from './StudyDialog';

const SKIPPED_SHOWN = 1000;

async function askAbout(collection: string): Promise<void> {
  await loadDraft(null);
  configureNewChat({ collection });
  navigate({ screen: 'chat' });
}

function Actions({ collection }: { collection: CollectionSummary }): ReactElement {
  const { name, folder } = collection;
  const [dialog, setDialog] = useState<'study' | 'remove'>();
  const close = (): void => setDialog(undefined);
  return (
    <>
      <Button variant="soft" color="gray" onClick={() => updateCollection(name)}>
        Update
      </Button>
      <Button variant="soft" onClick={() => setDialog('study')}>
        Study overnight…
      </Button>
      <Button onClick={() => attempt(askAbout(name))}>Ask</Button>
      <DropdownMenu.Root>
        <DropdownMenu.Trigger>
          <IconButton variant="ghost" color="gray" aria-label="More">
            <Ellipsis size={18} />
          </IconButton>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content align="end">
          <DropdownMenu.Item onSelect={() => attempt(bridge.reveal(folder))}>
            Show in Finder
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => attempt(chooseFolderAgain(name))}>
            Choose the folder again…
          </DropdownMenu.Item>
          <DropdownMenu.Item color="red" onSelect={() => setDialog('remove')}>
            Remove…
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Root>
      {dialog === 'study' && <StudyDialog name={name} onClose={close} />}
      {dialog === 'remove' && (
        <ConfirmDialog
          title={`Remove ${name}?`}
          description="Its text, its catalogue and the jobs that studied it are erased. The folder is not touched. Chats keep the passages that they were given."
          confirmLabel="Remove"
          destructive
          onConfirm={() => attempt(client.call('collections.remove', { name }))}
          onClose={close}
        />
      )}
    </>
  );
}

function StudyJob({ name }: { name: string }): ReactElement | undefined {
  const { data: job } = useQuery(
    'study.job',
    { name },
    { refreshOn: ['batch.changed', 'batch.deleted'] },
  );
  if (!job || (job.state === 'done' && job.failed === 0)) return undefined;
  return (
    <Flex align="center" gap="3">
      <StateBadge state={shownJobState(job)} />
      <Text size="2">Study: {describeCounts(job)}</Text>
      <Button size="1" variant="soft" color="gray" onClick={() => showJob(job.id)}>
        Show job
      </Button>
    </Flex>
  );
}

export function CollectionView({ collection }: { collection: CollectionSummary }): ReactElement {
  const { name, folder, documents, passages, embedded, studied, progress, problem, updatedAt } =
    collection;
  const { data: embedder } = useQuery('embedding.status', undefined, {
    refreshOn: ['embedding.changed'],
  });
  const { data: skipped } = useQuery(
    'collections.skipped',
    { name, limit: SKIPPED_SHOWN },
    { refreshOn: ['collections.changed'] },
  );
  return (
    <Page title={name} actions={<Actions collection={collection} />} width="narrow">
      <Text size="2" color="gray" className="selectable passage-place">
        {folder}
        {updatedAt !== null && ` · updated ${formatMoment(updatedAt)}`}
      </Text>
      {problem && <Notice tone="warning">{problem}</Notice>}
      <Flex gap="6" wrap="wrap">
        <Figure label="Documents" value={formatCount(documents)} />
        <Figure label="Passages" value={formatCount(passages)} />
        <Figure label="Passages embedded" value={formatCount(embedded)} />
        <Figure label="Documents studied" value={formatCount(studied)} />
      </Flex>
      {progress && (
        <Flex direction="column" gap="1">
          <Text size="1" color="gray" className="numeric">
            {describeProgress(progress)}
          </Text>
          <Progress aria-label="Indexing" value={(100 * progress.done) / (progress.total || 1)} />
        </Flex>
      )}
      <StudyJob name={name} />
      <Skipped listing={skipped} />
      {embedder && <EmbedderCard status={embedder} />}
      <Tabs.Root defaultValue="search">
        <Tabs.List mb="3">
          <Tabs.Trigger value="search">Search</Tabs.Trigger>
          <Tabs.Trigger value="catalogue">Catalogue</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value="search">
          <SearchTab collection={collection} />
        </Tabs.Content>
        <Tabs.Content value="catalogue">
          <CatalogueTab collection={collection} />
        </Tabs.Content>
      </Tabs.Root>
    </Page>
  );
}
