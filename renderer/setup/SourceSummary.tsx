import { Button, Card, DataList, Dialog, Flex, Spinner, Text, TextField } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { SourceInfo } from '../../app/protocol/models';
import { Notice } from '../shared/Notice';
import { formatBytes, formatCount, formatQuantity } from '../shared/format';
import type { Query } from '../shared/useQuery';
import { useWizard } from './wizard';

function License({ license: { name, text } }: Pick<SourceInfo, 'license'>): ReactElement {
  return (
    <Flex align="center" gap="3">
      {name ?? (text ? 'Its own' : 'None stated')}
      {text && (
        <Dialog.Root>
          <Dialog.Trigger>
            <Button size="1" variant="soft">
              Read licence
            </Button>
          </Dialog.Trigger>
          <Dialog.Content maxWidth="680px" aria-describedby={undefined}>
            <Dialog.Title size="4">Licence</Dialog.Title>
            <div className="setup-license selectable" tabIndex={0}>
              {text}
            </div>
            <Flex justify="end" mt="4">
              <Dialog.Close>
                <Button>Close</Button>
              </Dialog.Close>
            </Flex>
          </Dialog.Content>
        </Dialog.Root>
      )}
    </Flex>
  );
}

function Facts({ info }: { info: SourceInfo }): ReactElement {
  const name = useWizard((wizard) => wizard.name);
  const { source, weights } = info;
  const design = [
    info.modelType,
    formatQuantity(info.layers, 'layer'),
    weights.moeLayers > 0 ? `${weights.chosenExperts} of ${weights.experts} experts` : 'dense',
    `${formatCount(info.contextLength)} tokens of context`,
  ];
  const facts = {
    Source:
      source.kind === 'hub'
        ? `${source.repository} at ${source.revision?.slice(0, 7)}`
        : source.folder,
    Size: formatBytes(info.downloadBytes),
    Design: design.join(' · '),
    Licence: <License license={info.license} />,
    Name: (
      <TextField.Root
        aria-label="Name"
        style={{ width: 300 }}
        placeholder={info.suggestedName}
        value={name}
        onChange={(event) => useWizard.setState({ name: event.target.value })}
      />
    ),
  };
  return (
    <Card size="2">
      <DataList.Root>
        {Object.entries(facts).map(([label, value]) => (
          <DataList.Item key={label} align="center">
            <DataList.Label minWidth="72px">{label}</DataList.Label>
            <DataList.Value className="selectable" style={{ overflowWrap: 'anywhere' }}>
              {value}
            </DataList.Value>
          </DataList.Item>
        ))}
      </DataList.Root>
    </Card>
  );
}

export function SourceSummary({ query }: { query: Query<SourceInfo> }): ReactElement {
  if (query.data && !query.loading) {
    return (
      <>
        {query.data.warnings.map((warning) => (
          <Notice key={warning} tone="warning">
            {warning}
          </Notice>
        ))}
        <Facts info={query.data} />
      </>
    );
  }
  if (query.error) {
    return (
      <Flex direction="column" align="start" gap="2">
        <Notice tone="error">{query.error}</Notice>
        <Button variant="soft" color="gray" onClick={query.reload}>
          Try again
        </Button>
      </Flex>
    );
  }
  return (
    <Flex role="status" align="center" gap="2" py="3">
      <Spinner />
      <Text size="2" color="gray">
        Checking the model's files…
      </Text>
    </Flex>
  );
}
