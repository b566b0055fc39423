import { Button, Flex, Spinner } from '@radix-ui/themes';
import type { ComponentType, ReactElement } from 'react';
import { ErrorBoundary, type FallbackProps } from 'react-error-boundary';
import { errorMessage } from '../../app/protocol/messages';
import type { Screen } from '../../app/protocol/system';
import { ChatScreen } from '../chat/ChatScreen';
import { CollectionsScreen } from '../collections/CollectionsScreen';
import { ModelsScreen } from '../drives/ModelsScreen';
import { JobsScreen } from '../jobs/JobsScreen';
import { MonitorScreen } from '../monitor/MonitorScreen';
import { SettingsScreen } from '../settings/SettingsScreen';
import { SetupScreen } from '../setup/SetupScreen';
import { bridge } from '../shared/bridge';
import { useConnection } from '../shared/client';
import { ErrorState } from '../shared/EmptyState';
import { useModelList } from '../shared/models';
import { useRoute } from '../shared/navigation';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';

const SCREENS: Record<Screen, ComponentType> = {
  chat: ChatScreen,
  collections: CollectionsScreen,
  jobs: JobsScreen,
  drives: ModelsScreen,
  monitor: MonitorScreen,
  settings: SettingsScreen,
  setup: SetupScreen,
};

function ScreenFailure({ error, resetErrorBoundary }: FallbackProps): ReactElement {
  return (
    <Page title="Tributary">
      <ErrorState title="This screen could not be shown" description={errorMessage(error)}>
        <Button onClick={resetErrorBoundary}>Try again</Button>
      </ErrorState>
    </Page>
  );
}

function EngineStopped({ reason }: { reason: string }): ReactElement {
  return (
    <Page title="Tributary">
      <ErrorState
        title="The engine keeps stopping"
        description={`${reason} It will not be restarted until you ask. The logs say more.`}
      >
        <Button variant="soft" color="gray" onClick={() => attempt(bridge.revealLogs())}>
          Show logs
        </Button>
        <Button onClick={() => attempt(bridge.restartEngine())}>Restart engine</Button>
      </ErrorState>
    </Page>
  );
}

export function CurrentScreen(): ReactElement {
  const screen = useRoute((route) => route.screen);
  const status = useConnection((connection) => connection.status);
  const loaded = useModelList((models) => models !== undefined);
  if (status.state === 'stopped') return <EngineStopped reason={status.reason} />;
  if (!loaded) {
    return (
      <Flex role="status" aria-label="Starting" height="100%" align="center" justify="center">
        <Spinner size="3" />
      </Flex>
    );
  }
  const Shown = SCREENS[screen];
  return (
    <ErrorBoundary key={screen} FallbackComponent={ScreenFailure}>
      <Shown />
    </ErrorBoundary>
  );
}
