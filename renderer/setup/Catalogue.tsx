import { Button, Flex, Table, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { CATALOGUE, CATALOGUE_IDS, type CatalogueId } from '../../app/protocol/catalogue';
import { describeHardware } from '../../app/protocol/planning';
import { client } from '../shared/client';
import { formatBytes, formatTokenRate } from '../shared/format';
import { useModels } from '../shared/models';
import { Notice } from '../shared/Notice';
import { useAction } from '../shared/useAction';
import { useQuery } from '../shared/useQuery';
import { chooseModel } from './wizard';

function Action({
  id,
  installStarter,
}: {
  id: CatalogueId;
  installStarter: ReturnType<typeof useAction>;
}): ReactElement {
  const { title, repository } = CATALOGUE[id];
  const model = useModels().find(
    ({ source }) => source.kind === 'hub' && source.repository === repository,
  );
  if (model) {
    return (
      <Text color="gray">{model.status === 'installing' ? 'Partly installed' : 'Installed'}</Text>
    );
  }
  if (id !== 'starter') {
    return (
      <Button variant="soft" aria-label={`Set up ${title}`} onClick={() => chooseModel(id)}>
        Set up…
      </Button>
    );
  }
  return (
    <Button
      aria-label="Install the starter model"
      loading={installStarter.pending}
      onClick={installStarter.run}
    >
      Install
    </Button>
  );
}

/** The models that we suggest, with what to expect of each here. Nothing is downloaded to show it. */
export function Catalogue(): ReactElement {
  const { data, error } = useQuery('planning.catalogue', undefined, {
    refreshOn: ['system.settings', 'gpu.status'],
  });
  const installStarter = useAction(() =>
    client.call('models.install', {
      source: { kind: 'hub', repository: CATALOGUE.starter.repository },
      drives: [],
    }),
  );
  const speedOf = (id: CatalogueId): string => {
    const speed = data?.tokensPerSecond[id];
    if (speed === undefined) return error ? 'Unknown' : '…';
    return speed === null ? 'Needs more memory' : formatTokenRate(speed);
  };
  return (
    <Flex direction="column" gap="2">
      {installStarter.error && <Notice tone="error">{installStarter.error}</Notice>}
      <Table.Root variant="surface" className="setup-catalogue">
        <Table.Header>
          <Table.Row>
            {['Model', 'Size', 'Licence', 'Projected speed'].map((heading) => (
              <Table.ColumnHeaderCell key={heading}>{heading}</Table.ColumnHeaderCell>
            ))}
            <Table.Cell />
          </Table.Row>
        </Table.Header>
        <Table.Body>
          {CATALOGUE_IDS.map((id) => (
            <Table.Row key={id} align="center">
              <Table.RowHeaderCell>
                <Text as="p" weight="medium">
                  {CATALOGUE[id].title}
                </Text>
                <Text as="p" size="1" color="gray">
                  {CATALOGUE[id].purpose}
                </Text>
              </Table.RowHeaderCell>
              <Table.Cell className="numeric">{formatBytes(CATALOGUE[id].bytes)}</Table.Cell>
              <Table.Cell>{CATALOGUE[id].licence}</Table.Cell>
              <Table.Cell className="numeric">{speedOf(id)}</Table.Cell>
              <Table.Cell justify="end">
                <Action id={id} installStarter={installStarter} />
              </Table.Cell>
            </Table.Row>
          ))}
        </Table.Body>
      </Table.Root>
      <Text as="p" size="1" color="gray" mx="1">
        {error ??
          (data &&
            `Projected for ${describeHardware(data.hardware, data.hardware.drivesAssumed)}.`)}
      </Text>
    </Flex>
  );
}
