import { Button, Card, Flex, Switch, Table, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { CATALOGUE, CATALOGUE_IDS, type CatalogueId } from '../../app/protocol/catalogue';
import { describeBottleneck } from '../../app/protocol/engine';
import {
  NIGHT,
  PAGE_TOKENS,
  type Hardware,
  type HardwarePlan,
  type Outlook,
} from '../../app/protocol/planning';
import { ChoiceRow, Row } from '../settings/SettingRows';
import {
  formatByteRate,
  formatBytes,
  formatCount,
  formatDuration,
  formatTokenRate,
} from '../shared/format';
import { Notice } from '../shared/Notice';
import { Page } from '../shared/Page';
import { useQuery } from '../shared/useQuery';
import { HardwareRows } from './HardwareRows';
import { chooseModel, closeWizard } from './wizard';

const MODELS = CATALOGUE_IDS.map((id): [CatalogueId, string] => [id, CATALOGUE[id].title]);

const FIGURES: [string, (outlook: Outlook) => string][] = [
  ['Answer speed', ({ tokensPerSecond }) => formatTokenRate(tokensPerSecond)],
  ['Limited by', ({ bottleneck }) => describeBottleneck(bottleneck)],
  ['Reading a page', ({ secondsToReadPage }) => formatDuration(secondsToReadPage)],
  ['Writing a page', ({ secondsToWritePage }) => formatDuration(secondsToWritePage)],
  [
    'Files a night',
    ({ filesPerNight: files }) => (files === null ? 'Too long' : formatCount(files)),
  ],
];

function Figures({ plan }: { plan: HardwarePlan }): ReactElement {
  const { oneMoreDrive, spaceBytes, budgetBytes } = plan;
  return (
    <Flex direction="column" gap="2">
      <Table.Root variant="surface" size="1" layout="fixed">
        <Table.Header>
          <Table.Row>
            <Table.ColumnHeaderCell>Projection</Table.ColumnHeaderCell>
            <Table.ColumnHeaderCell>As given</Table.ColumnHeaderCell>
            {oneMoreDrive && <Table.ColumnHeaderCell>One more drive</Table.ColumnHeaderCell>}
          </Table.Row>
        </Table.Header>
        <Table.Body>
          {FIGURES.map(([label, figure]) => (
            <Table.Row key={label} className="numeric">
              <Table.RowHeaderCell>{label}</Table.RowHeaderCell>
              <Table.Cell>{figure(plan)}</Table.Cell>
              {oneMoreDrive && <Table.Cell>{figure(oneMoreDrive)}</Table.Cell>}
            </Table.Row>
          ))}
        </Table.Body>
      </Table.Root>
      <Text as="p" size="1" color="gray" mx="1">
        It takes {formatBytes(spaceBytes)} of space and up to {formatBytes(budgetBytes)} of memory.
        {oneMoreDrive && ` The extra drive reads ${formatByteRate(oneMoreDrive.bytesPerSecond)}.`} A
        page is {PAGE_TOKENS} tokens. A night is {NIGHT.hours} hours, and a file{' '}
        {formatCount(NIGHT.promptTokens)} tokens in and {NIGHT.outputTokens} out.
      </Text>
    </Flex>
  );
}

function Trial({ own }: { own: Hardware }): ReactElement {
  const [model, setModel] = useState<CatalogueId>('kimi-k3');
  const [hardware, setHardware] = useState(own);
  const [wantsDrafter, setWantsDrafter] = useState(false);
  const drafter = wantsDrafter && model === 'kimi-k3';
  const { data, error, loading } = useQuery('planning.project', { model, drafter, ...hardware });
  return (
    <div className="setup-planner">
      <Card className="setting-group">
        <ChoiceRow label="Model" value={model} choices={MODELS} onChange={setModel} />
        {model === 'kimi-k3' && (
          <Row label="With its drafter" help="If it guesses as well as its makers report">
            <Switch
              aria-label="With its drafter"
              checked={drafter}
              onCheckedChange={setWantsDrafter}
            />
          </Row>
        )}
        <HardwareRows hardware={hardware} onChange={setHardware} />
      </Card>
      <Flex direction="column" gap="3" aria-busy={loading} role="region" aria-label="Projection">
        {error && <Notice tone="warning">{error}</Notice>}
        {data && <Figures plan={data} />}
        <Button variant="soft" onClick={() => chooseModel(model)}>
          Set up {CATALOGUE[model].title}…
        </Button>
      </Flex>
    </div>
  );
}

/** What a model would do on memory and drives that the user need not own. */
export function Planner(): ReactElement {
  const { data, error } = useQuery('planning.catalogue', undefined);
  const back = (
    <Button variant="soft" color="gray" onClick={closeWizard}>
      Back
    </Button>
  );
  return (
    <Page title="Plan before you buy" actions={back}>
      {error && <Notice tone="error">{error}</Notice>}
      {data && <Trial own={data.hardware} />}
    </Page>
  );
}
