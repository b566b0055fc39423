import { Flex, IconButton, Text, Tooltip } from '@radix-ui/themes';
import { ArrowUp, Paperclip, Square, X } from 'lucide-react';
import { useState, type ReactElement, type ReactNode } from 'react';
import { isBlank, type ChatEstimate, type ChatSettings, type Draft } from '../../app/protocol/chat';
import { formatCount, formatDuration } from '../shared/format';
import { useModels } from '../shared/models';
import { attempt } from '../shared/toasts';
import { Action } from './Action';
import './composer.css';
import { changeDraft, useDraft, type ChatId } from './drafts';
import { FileChip } from './FileChip';
import { modelObstacle } from './obstacle';
import { PromptInput } from './PromptInput';
import { useEstimate } from './useEstimate';

interface ComposerProps {
  chat: ChatId;
  after?: number;
  settings: ChatSettings;
  onSend: (message: Draft) => Promise<unknown>;
  onStop?: () => void;
  onAttach: () => void;
  /** Sits beside Send. */
  children: ReactNode;
}

export function Composer({
  chat,
  after,
  settings,
  onSend,
  onStop,
  onAttach,
  children,
}: ComposerProps): ReactElement {
  const busy = onStop !== undefined;
  const draft = useDraft(chat);
  const [sending, setSending] = useState(false);
  const model = useModels().find(({ name }) => name === settings.model);
  const obstacle = model
    ? modelObstacle(model)
    : `${settings.model} is not installed. Choose another model.`;
  const estimate = useEstimate(
    { conversation: chat, after, settings, draft },
    !isBlank(draft) && !obstacle,
  );
  const tooLong = estimate !== null && estimate.promptTokens >= estimate.contextTokens;
  const canSend = !isBlank(draft) && !tooLong && !sending && model !== undefined;

  async function send(): Promise<void> {
    setSending(true);
    await onSend(draft).finally(() => setSending(false));
    changeDraft(chat, { prompt: '', attachments: [] });
  }

  return (
    <form
      className="chat-column composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSend) attempt(send());
      }}
    >
      <div className="prompt-box">
        <DraftFiles chat={chat} />
        <PromptInput
          aria-label="Message"
          placeholder={busy ? 'Queue another message' : `Message ${settings.model}`}
          readOnly={sending}
          value={draft.prompt}
          onChange={({ target }) => changeDraft(chat, { prompt: target.value })}
        />
        <Flex align="center" gap="3">
          <Action label="Attach files" icon={Paperclip} size="2" onClick={onAttach} />
          <Text
            className="composer-note"
            size="1"
            color={tooLong ? 'red' : 'gray'}
            data-testid="estimate"
          >
            {(!busy || tooLong) && (obstacle ?? (estimate && describe(estimate)))}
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
          <IconButton type="submit" aria-label="Send" radius="full" disabled={!canSend}>
            <ArrowUp size={18} />
          </IconButton>
        </Flex>
      </div>
    </form>
  );
}

function DraftFiles({ chat }: { chat: ChatId }): ReactElement | null {
  const { attachments } = useDraft(chat);
  if (attachments.length === 0) return null;
  return (
    <ul className="file-chips" aria-label="Attached files">
      {attachments.map(({ name }, index) => (
        <FileChip key={index} name={name}>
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
