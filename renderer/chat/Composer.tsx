import { Flex, IconButton, Text, Tooltip } from '@radix-ui/themes';
import { ArrowUp, Paperclip, Square, X } from 'lucide-react';
import { useMemo, useState, type ReactElement, type ReactNode } from 'react';
import {
  isBlank,
  withLookUp,
  type ChatEstimate,
  type ChatSettings,
  type Draft,
} from '../../app/protocol/chat';
import { client } from '../shared/client';
import { formatCount, formatDuration } from '../shared/format';
import { useModels } from '../shared/models';
import { attempt } from '../shared/toasts';
import { Action } from './Action';
import { CollectionMenu } from './CollectionMenu';
import './composer.css';
import { changeDraft, useDraft, type ChatId } from './drafts';
import { FileChip } from './FileChip';
import { LookUpView } from './LookUpView';
import { modelObstacle } from './obstacle';
import { PromptInput } from './PromptInput';
import { useEstimate } from './useEstimate';

interface ComposerProps {
  chat: ChatId;
  after?: number;
  settings: ChatSettings;
  hasSearchedFiles?: boolean;
  onSend: (message: Draft) => Promise<unknown>;
  onStop?: () => void;
  onAttach: () => void;
  onCollection: (collection: string | null) => void;
  /** Sits beside Send. */
  children: ReactNode;
}

export function Composer({
  chat,
  after,
  settings,
  hasSearchedFiles = false,
  onSend,
  onStop,
  onAttach,
  onCollection,
  children,
}: ComposerProps): ReactElement {
  const busy = onStop !== undefined;
  const draft = useDraft(chat);
  const [sending, setSending] = useState(false);
  const model = useModels().find(({ name }) => name === settings.model);
  const obstacle = model
    ? modelObstacle(model)
    : `${settings.model} is not installed. Choose another model.`;
  const [dropped, setDropped] = useState<string[]>([]);
  const request = useMemo(
    () => ({ conversation: chat, after, settings, draft, dropped }),
    [chat, after, settings, draft, dropped],
  );
  const estimated = useEstimate(request, !isBlank(draft) && !obstacle);
  const { estimate } = estimated;
  const searches = Boolean(settings.collection) || hasSearchedFiles;
  // Without a search, whatever stops an estimate is reported when the message is sent.
  const error = searches ? estimated.error : undefined;
  const tooLong = estimate !== undefined && estimate.promptTokens >= estimate.contextTokens;
  // Passages are counted out in the model's tokens, so such a message can't wait for its model.
  const canSend =
    !isBlank(draft) && !tooLong && !sending && model !== undefined && !(searches && obstacle);

  /** Sends the passages that are shown. If the user was quicker than the search, it waits for them. */
  async function send(anyway: boolean): Promise<void> {
    const needed = !obstacle && (searches || draft.attachments.length > 0);
    const shown = estimated.request === request ? estimate : undefined;
    const lookUp = needed
      ? (shown ?? (await client.call('chat.estimate', request))).lookUp
      : undefined;
    if (lookUp?.warning && !anyway) return;
    await onSend(withLookUp(draft, lookUp));
    changeDraft(chat, { prompt: '', attachments: [] });
    setDropped([]);
  }

  function submit(anyway = false): void {
    if (!canSend) return;
    setSending(true);
    attempt(send(anyway).finally(() => setSending(false)));
  }

  return (
    <form
      className="chat-column composer"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <div className="prompt-box">
        <DraftFiles chat={chat} searched={estimate?.lookUp?.searched ?? []} />
        {estimate?.lookUp && !tooLong && (
          <LookUpView
            lookUp={estimate.lookUp}
            dropped={dropped}
            onDropped={setDropped}
            onAskAnyway={() => submit(true)}
          />
        )}
        <PromptInput
          aria-label="Message"
          placeholder={busy ? 'Queue another message' : `Message ${settings.model}`}
          readOnly={sending}
          value={draft.prompt}
          onChange={({ target }) => changeDraft(chat, { prompt: target.value })}
        />
        <Flex align="center" gap="3">
          <Action label="Attach files" icon={Paperclip} size="2" onClick={onAttach} />
          <CollectionMenu value={settings.collection ?? null} onChange={onCollection} />
          <Text
            className="composer-note"
            size="1"
            color={tooLong || error ? 'red' : 'gray'}
            data-testid="estimate"
          >
            {(!busy || tooLong || searches) &&
              (obstacle ?? error ?? (estimate && describe(estimate)))}
          </Text>
          {children}
          {busy && (
            <Tooltip content="Stop">
              <IconButton
                type="button"
                aria-label="Stop"
                radius="full"
                color="gray"
                highContrast
                onClick={onStop}
              >
                <Square size={12} fill="currentColor" />
              </IconButton>
            </Tooltip>
          )}
          <IconButton
            type="submit"
            aria-label="Send"
            radius="full"
            disabled={
              !canSend || (estimated.request === request && Boolean(estimate?.lookUp?.warning))
            }
          >
            <ArrowUp size={18} />
          </IconButton>
        </Flex>
      </div>
    </form>
  );
}

function DraftFiles({ chat, searched }: { chat: ChatId; searched: number[] }): ReactElement | null {
  const { attachments } = useDraft(chat);
  if (attachments.length === 0) return null;
  return (
    <ul className="file-chips" aria-label="Attached files">
      {attachments.map(({ name }, index) => (
        <FileChip key={index} name={name}>
          {searched.includes(index) && <Text color="gray">too long, so searched</Text>}
          <Action
            label={`Remove ${name}`}
            icon={X}
            onClick={() => changeDraft(chat, { attachments: attachments.toSpliced(index, 1) })}
          />
        </FileChip>
      ))}
    </ul>
  );
}

function describe({
  promptTokens,
  newTokens,
  contextTokens,
  secondsToFirstToken,
  uncounted,
}: ChatEstimate): string {
  if (uncounted) return `This is too long: this model takes ${formatCount(contextTokens)} tokens`;
  const tokens = `${formatCount(promptTokens)} tokens`;
  if (promptTokens >= contextTokens)
    return `${tokens} is too long: this model takes ${formatCount(contextTokens)}`;
  const unsaved = newTokens < promptTokens ? `, ${formatCount(newTokens)} new` : '';
  return `${tokens}${unsaved} · answer starts in about ${formatDuration(secondsToFirstToken)}`;
}
