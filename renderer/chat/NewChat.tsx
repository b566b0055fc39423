import { Button } from '@radix-ui/themes';
import { MessageSquare, PackagePlus } from 'lucide-react';
import { useMemo, type ReactElement } from 'react';
import { defaultChatSettings, type ChatSettings, type Draft } from '../../app/protocol/chat';
import { client } from '../shared/client';
import { EmptyState } from '../shared/EmptyState';
import { useModels } from '../shared/models';
import { navigate } from '../shared/navigation';
import { Page } from '../shared/Page';
import { showChat } from './actions';
import { ChatPane } from './ChatPane';
import { changeDraft, configureNewChat, useDraft } from './drafts';

export function NewChat(): ReactElement {
  const changes = useDraft(null).settings;
  const models = useModels();
  const model = (
    models.find(({ name }) => name === changes.model) ??
    models.find(({ status, hasTokenizer }) => status !== 'installing' && hasTokenizer) ??
    models[0]
  )?.name;
  const settings = useMemo(
    () => model && { ...defaultChatSettings(model), ...changes, model },
    [model, changes],
  );

  if (!settings) {
    return (
      <Page title="New chat" width="fill">
        <EmptyState
          icon={PackagePlus}
          title="No model yet"
          description="Add a model to start a chat."
        >
          <Button onClick={() => navigate({ screen: 'setup' })}>Add a model</Button>
        </EmptyState>
      </Page>
    );
  }
  return (
    <ChatPane
      chat={null}
      title="New chat"
      settings={settings}
      onConfigure={(changed, applied) => {
        configureNewChat(changed);
        applied?.();
      }}
      onSend={(message) => begin(settings, message)}
    >
      <EmptyState
        icon={MessageSquare}
        title={`Ask ${settings.model}`}
        description="Everything stays on this computer. An answer goes on while you read another chat or close the window."
      />
    </ChatPane>
  );
}

async function begin(settings: ChatSettings, message: Draft): Promise<void> {
  const { conversation } = await client.call('chat.create', { settings, message });
  changeDraft(null, { settings: { model: settings.model } });
  showChat(conversation);
}
