import { Button } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { Machine, Settings } from '../../app/protocol/system';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { ErrorState } from '../shared/EmptyState';
import { formatBytes, formatQuantity } from '../shared/format';
import { useModels } from '../shared/models';
import { Page } from '../shared/Page';
import { attempt, showToast } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { DeviceRow } from './DeviceRow';
import { RequestsGroup } from './RequestsGroup';
import { ServerGroup } from './ServerGroup';
import { ChoiceRow, Group, NumberRow, Row } from './SettingRows';

const GB = 1e9;

const IDLE_CHOICES: [number, string][] = [
  [5, 'After 5 minutes'],
  [30, 'After 30 minutes'],
  [120, 'After 2 hours'],
  [0, 'Never'],
];

const TRUNK_CHOICES: [Settings['trunk'], string][] = [
  ['exact', 'As released'],
  ['8-bit', 'Rounded to 8 bits'],
];

const THEME_CHOICES: [Settings['theme'], string][] = [
  ['system', 'Match the system'],
  ['light', 'Light'],
  ['dark', 'Dark'],
];

interface GroupProps {
  settings: Settings;
  machine: Machine;
}

function change(changes: Partial<Settings>): void {
  attempt(client.call('system.changeSettings', changes));
}

async function restoreDefaults({ settings, machine }: GroupProps): Promise<void> {
  await client.call('system.changeSettings', machine.defaults);
  showToast('Defaults restored', { label: 'Undo', run: () => change(settings) });
}

function EngineGroup({ settings, machine }: GroupProps): ReactElement {
  const drafters = useModels()
    .filter(({ canDraft, status }) => canDraft && status !== 'installing')
    .filter(({ hasTokenizer }) => hasTokenizer)
    .map(({ name }): [string, string] => [name, name]);
  return (
    <Group title="Engine">
      <NumberRow
        label="Memory budget"
        help={`The most the engine may take of this computer’s ${formatBytes(machine.memoryBytes)}. More of it means fewer reads.`}
        unit="GB"
        min={0.5}
        max={Math.floor(machine.memoryBytes / GB)}
        value={settings.memoryBytes / GB}
        onChange={(gigabytes) => change({ memoryBytes: Math.round(gigabytes * GB) })}
      />
      <NumberRow
        label="Threads"
        help={`This computer has ${formatQuantity(machine.cores, 'core')}. Answers are the same on any number.`}
        min={1}
        max={machine.cores}
        value={settings.threads}
        onChange={(threads) => change({ threads })}
      />
      <DeviceRow />
      <ChoiceRow
        label="Precision"
        help="Rounding the weights that stay in memory leaves room for more of the model, but changes answers, which are then labelled."
        value={settings.trunk}
        choices={TRUNK_CHOICES}
        onChange={(trunk) => change({ trunk })}
      />
      <ChoiceRow
        label="Unload when idle"
        help="Gives the memory back. The next answer starts later, as the model is read again."
        value={settings.idleUnloadMinutes}
        choices={IDLE_CHOICES}
        onChange={(idleUnloadMinutes) => change({ idleUnloadMinutes })}
      />
      <ChoiceRow<string | null>
        label="Drafting model"
        help="A small model that guesses tokens for a large one to check. It never changes an answer."
        value={settings.drafter}
        choices={[[null, 'None'], ...drafters]}
        onChange={(drafter) => change({ drafter })}
      />
    </Group>
  );
}

function StorageGroup({ settings, machine }: GroupProps): ReactElement {
  const usage = useQuery('engine.stateUsage', undefined, { refreshOn: ['system.settings'] }).data;
  const used = usage ? ` They take ${formatBytes(usage.storedBytes)} now.` : '';
  return (
    <Group title="Storage">
      <NumberRow
        label="Saved states"
        help={`The disk space for states that let a chat go on without reading it all again.${used}`}
        unit="GB"
        min={0}
        max={10_000}
        value={settings.savedStateBytes / GB}
        onChange={(gigabytes) => change({ savedStateBytes: Math.round(gigabytes * GB) })}
      />
      <Row label="Data folder" help={`Chats, jobs, settings and logs are in ${machine.home}`}>
        <Button variant="soft" color="gray" onClick={() => attempt(bridge.revealLogs())}>
          Show logs
        </Button>
        <Button variant="soft" color="gray" onClick={() => attempt(bridge.reveal(machine.home))}>
          Show folder
        </Button>
      </Row>
    </Group>
  );
}

export function SettingsScreen(): ReactElement {
  const settings = useQuery('system.settings', undefined, { refreshOn: ['system.settings'] });
  const machine = useQuery('system.machine', undefined);
  if (!settings.data || !machine.data) {
    const error = settings.error ?? machine.error;
    return (
      <Page title="Settings">
        {error && <ErrorState title="The settings could not be read" description={error} />}
      </Page>
    );
  }

  const known = { settings: settings.data, machine: machine.data };
  const actions = (
    <Button variant="soft" color="gray" onClick={() => attempt(restoreDefaults(known))}>
      Restore defaults
    </Button>
  );
  return (
    <Page title="Settings" width="narrow" actions={actions}>
      <EngineGroup {...known} />
      <StorageGroup {...known} />
      <ServerGroup />
      <RequestsGroup />
      <Group title="Appearance">
        <ChoiceRow
          label="Theme"
          help="For the window, its menus and its dialogs."
          value={settings.data.theme}
          choices={THEME_CHOICES}
          onChange={(theme) => change({ theme })}
        />
      </Group>
    </Page>
  );
}
