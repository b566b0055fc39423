import { Button, Flex, RadioCards, Text, TextField } from '@radix-ui/themes';
import { CloudDownload, FolderOpen, Sprout, Waves, type LucideIcon } from 'lucide-react';
import { useEffect, useState, type ReactElement } from 'react';
import { CATALOGUE } from '../../app/protocol/catalogue';
import { modelKey, type ModelSource } from '../../app/protocol/models';
import { Notice } from '../shared/Notice';
import { bridge } from '../shared/bridge';
import { formatBytes } from '../shared/format';
import { useModels } from '../shared/models';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { HubTokenField } from './HubTokenField';
import { SourceSummary } from './SourceSummary';
import { StepButtons, StepPage } from './StepPage';
import { chooseModel, useWizard, type ModelKind } from './wizard';

interface Choice {
  icon: LucideIcon;
  title: string;
  note: string;
}

const SUGGESTED = Object.entries(CATALOGUE).map(
  ([id, { title, bytes, purpose }]): [string, Choice] => [
    id,
    { icon: id === 'starter' ? Sprout : Waves, title, note: `${formatBytes(bytes)} · ${purpose}` },
  ],
);

const CHOICES: Record<string, Choice> = {
  ...Object.fromEntries(SUGGESTED),
  hub: {
    icon: CloudDownload,
    title: 'Another Hub model',
    note: 'Llama, SmolLM2, Qwen3 or Granite MoE',
  },
  folder: { icon: FolderOpen, title: 'A downloaded folder', note: 'It is read, and never changed' },
};

function setSource(source: ModelSource | undefined): void {
  useWizard.setState({ source, info: undefined });
}

async function pickFolder(): Promise<void> {
  const [folder] = await bridge.pickFolders({ title: "Choose the model's folder" });
  if (folder) setSource({ kind: 'folder', folder });
}

function HubIdField({ source }: { source: ModelSource | undefined }): ReactElement {
  const [repository, setRepository] = useState(source?.kind === 'hub' ? source.repository : '');
  return (
    <Flex asChild gap="2">
      <form action={() => setSource({ kind: 'hub', repository })}>
        <TextField.Root
          aria-label="Hub id"
          placeholder="owner/model, or the address of its page"
          spellCheck={false}
          required
          style={{ flex: 1 }}
          value={repository}
          onChange={(event) => {
            setRepository(event.target.value);
            setSource(undefined);
          }}
        />
        <Button variant="soft">Look up</Button>
      </form>
    </Flex>
  );
}

function Inspection({ source }: { source: ModelSource }): ReactElement {
  const query = useQuery('models.inspect', { source });
  useEffect(() => useWizard.setState({ info: query.data }), [query.data]);
  return <SourceSummary query={query} />;
}

export function ModelStep(): ReactElement {
  const { kind, source, info, name } = useWizard();
  const [tokenChanges, setTokenChanges] = useState(0);
  const wantedName = name.trim() || (info?.suggestedName ?? '');
  const taken = useModels().find((model) => modelKey(model.name) === modelKey(wantedName));
  return (
    <StepPage
      title="Choose a model"
      description="Its files are checked now, before anything is downloaded."
      footer={<StepButtons ready={info !== undefined && !taken} />}
    >
      <RadioCards.Root
        columns="2"
        gap="3"
        aria-label="Model"
        value={kind ?? ''}
        onValueChange={(value) => chooseModel(value as ModelKind)}
      >
        {Object.entries(CHOICES).map(([value, { icon: Icon, title, note }]) => (
          <RadioCards.Item key={value} value={value}>
            <Icon size={22} color="var(--accent-11)" aria-hidden />
            <Flex direction="column" flexGrow="1" ml="1">
              <Text weight="medium">{title}</Text>
              <Text size="1" color="gray">
                {note}
              </Text>
            </Flex>
          </RadioCards.Item>
        ))}
      </RadioCards.Root>
      {kind === 'hub' && <HubIdField source={source} />}
      {kind === 'folder' && (
        <Flex>
          <Button variant="soft" onClick={() => attempt(pickFolder())}>
            Choose folder…
          </Button>
        </Flex>
      )}
      {source && <Inspection key={JSON.stringify([source, tokenChanges])} source={source} />}
      {taken && (
        <Notice tone="warning">
          There is already a model named {taken.name}. Give this one another name.
        </Notice>
      )}
      {kind && kind !== 'folder' && (
        <HubTokenField onChange={() => setTokenChanges(tokenChanges + 1)} />
      )}
    </StepPage>
  );
}
