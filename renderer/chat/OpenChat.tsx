import { Button, Flex, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { ChatSettings, Draft } from '../../app/protocol/chat';
import { client } from '../shared/client';
import { ConfirmDialog } from '../shared/ConfirmDialog';
import { ErrorState } from '../shared/EmptyState';
import { formatDuration, formatQuantity } from '../shared/format';
import { useMenuCommand } from '../shared/menu-commands';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { exportChat, stopCurrentAnswer } from './actions';
import { ChatPane } from './ChatPane';
import { Transcript } from './Transcript';
import { useThread } from './useThread';

/** These decide how a prompt begins, and a saved state serves only prompts that begin as it did. */
const OPENING_SETTINGS = ['model', 'systemPrompt', 'effort'] as const;

interface OpenChatProps {
  chat: number;
  /** A search's match. */
  wanted: number | undefined;
  onLeaveMatch: () => void;
}

export function OpenChat({ chat, wanted, onLeaveMatch }: OpenChatProps): ReactElement {
  const { thread, error, open, configure } = useThread(chat, wanted);
  const [proposed, setProposed] = useState<{ settings: ChatSettings; apply: () => void }>();
  const stop = (): void => attempt(client.call('chat.stop', { conversation: chat }));
  useMenuCommand('stop', () => (thread?.conversation.busy ? stop() : attempt(stopCurrentAnswer())));
  useMenuCommand('export', () => thread && attempt(exportChat(thread.conversation, 'markdown')));

  if (!thread || error) {
    return (
      <Page title="Chat" width="fill">
        {error && <ErrorState title="This chat could not be opened" description={error} />}
      </Page>
    );
  }
  const { conversation, settings, turns, chosen } = thread;
  const after = chosen ? undefined : turns.at(-1)!.id;

  async function send(message: Draft): Promise<void> {
    if (!chosen) await open(after);
    await client.call('chat.send', { conversation: chat, message });
  }

  function propose(changes: Partial<ChatSettings>, applied?: () => void): void {
    const next = { ...settings, ...changes };
    const apply = (): void => attempt(configure(next).then(applied));
    const losesState = OPENING_SETTINGS.some((name) => next[name] !== settings[name]);
    if (losesState && turns.some(({ tokens, status }) => tokens > 0 || status === 'running'))
      setProposed({ settings: next, apply });
    else apply();
  }

  return (
    <ChatPane
      chat={chat}
      title={conversation.title}
      settings={settings}
      onConfigure={propose}
      after={after}
      hasSearchedFiles={turns.some(({ attachments }) => attachments.some((file) => file.searched))}
      onSend={send}
      onStop={conversation.busy ? stop : undefined}
    >
      {!chosen && (
        <Flex className="chat-peek" role="status" align="center" gap="3">
          <Text size="2" mr="auto">
            This match is in another version of the chat.
          </Text>
          <Button size="1" variant="soft" color="gray" highContrast onClick={onLeaveMatch}>
            Go back
          </Button>
          <Button size="1" onClick={() => void open(after)}>
            Use this version
          </Button>
        </Flex>
      )}
      <Transcript turns={turns} wanted={wanted} open={open} />
      {proposed && (
        <RereadWarning
          chat={chat}
          settings={proposed.settings}
          onConfirm={proposed.apply}
          onClose={() => setProposed(undefined)}
        />
      )}
    </ChatPane>
  );
}

interface RereadWarningProps {
  chat: number;
  settings: ChatSettings;
  onConfirm: () => void;
  onClose: () => void;
}

function RereadWarning({ chat, settings, ...handlers }: RereadWarningProps): ReactElement {
  const { data } = useQuery('chat.estimate', {
    conversation: chat,
    settings,
    draft: { prompt: '', attachments: [] },
  });
  const cost =
    data &&
    ` That is ${formatQuantity(data.newTokens, 'token')}, or about ${formatDuration(data.secondsToFirstToken)}.`;
  return (
    <ConfirmDialog
      title="Read the chat again?"
      description={`The saved state does not fit this change, so ${settings.model} must read the chat again before its next answer.${cost ?? ''}`}
      confirmLabel="Change"
      {...handlers}
    />
  );
}
