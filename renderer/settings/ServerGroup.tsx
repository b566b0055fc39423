import { Button, Code, Flex, Switch } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import {
  MAX_PORT,
  type KeyState,
  type ServerSettings,
  type ServerStatus,
} from '../../app/protocol/api';
import { CopyButton } from '../markdown/CopyButton';
import { client } from '../shared/client';
import { attempt, showToast } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { Group, NumberRow, Row } from './SettingRows';

const FIRST_UNPRIVILEGED_PORT = 1024;

const KEY_HELP: Record<KeyState, string> = {
  none: 'Without one, any program on this computer may use the server.',
  plain: 'Every request must carry it. Without the Keychain, it is stored unencrypted.',
  sealed: 'Every request must carry it. It is stored encrypted with the Keychain.',
  locked: 'The Keychain has not given it out. Reopen Tributary and allow that, or replace the key.',
};

function change(changes: Partial<ServerSettings>): void {
  attempt(client.call('api.configure', changes));
}

function createKey(): void {
  change({ apiKey: `tr-${crypto.randomUUID().replaceAll('-', '')}` });
}

function removeKey({ apiKey, network }: ServerStatus): void {
  change({ apiKey: null, network: false });
  showToast('Key removed', { label: 'Undo', run: () => change({ apiKey, network }) });
}

async function forget(): Promise<void> {
  await client.call('api.forget');
  showToast('Remembered replies erased');
}

function Copyable(props: { shown: string; text: string; label: string }): ReactElement {
  return (
    <Flex align="center" gap="3" mr="1">
      <Code size="2" color="gray" highContrast className="selectable">
        {props.shown}
      </Code>
      <CopyButton text={props.text} label={props.label} />
    </Flex>
  );
}

function KeyRow({ status }: { status: ServerStatus }): ReactElement {
  const { apiKey, keyState } = status;
  const create = keyState === 'locked' ? 'Replace key' : 'Create key';
  return (
    <Row label="API key" help={KEY_HELP[keyState]}>
      {apiKey && <Copyable shown={`…${apiKey.slice(-4)}`} text={apiKey} label="Copy the key" />}
      <Button variant="soft" color="gray" onClick={apiKey ? () => removeKey(status) : createKey}>
        {apiKey ? 'Remove key' : create}
      </Button>
    </Row>
  );
}

export function ServerGroup(): ReactElement | null {
  const status = useQuery('api.status', undefined, { refreshOn: ['api.changed'] }).data;
  if (!status) return null;
  const { enabled, url, port, keyState, network, problem } = status;
  return (
    <Group title="Server">
      <Row
        label="OpenAI-compatible server"
        help="Lets editors, agents and scripts use your models while Tributary is open. It speaks Anthropic’s API too."
        problem={problem ?? undefined}
      >
        <Switch
          aria-label="OpenAI-compatible server"
          checked={enabled}
          onCheckedChange={(checked) => change({ enabled: checked })}
        />
      </Row>
      {url && (
        <Row
          label="Base URL"
          help="Give it to a client, with the name of an installed model. For Anthropic’s clients, leave out /v1."
        >
          <Copyable shown={url} text={url} label="Copy the base URL" />
        </Row>
      )}
      <NumberRow
        label="Port"
        help="A change to the server’s settings ends the requests that are open."
        min={FIRST_UNPRIVILEGED_PORT}
        max={MAX_PORT}
        value={port}
        onChange={(chosen) => change({ port: chosen })}
      />
      <KeyRow status={status} />
      <Row
        label="Allow other computers"
        help="Needs a key. Requests are not encrypted, so use it only on a network that you trust."
      >
        <Switch
          aria-label="Allow other computers"
          checked={network}
          disabled={keyState === 'none'}
          onCheckedChange={(checked) => change({ network: checked })}
        />
      </Row>
      <Row
        label="Remembered replies"
        help="Clients’ recent replies and saved states are kept, so that a follow-up starts sooner."
      >
        <Button variant="soft" color="gray" onClick={() => attempt(forget())}>
          Erase
        </Button>
      </Row>
    </Group>
  );
}
