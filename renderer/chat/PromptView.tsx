import { Button, Flex, Text } from '@radix-ui/themes';
import { ChevronLeft, ChevronRight, Pencil, Undo2 } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import { canTakeBack, type Turn } from '../../app/protocol/chat';
import { CopyButton } from '../markdown/CopyButton';
import { client } from '../shared/client';
import { formatBytes, formatQuantity } from '../shared/format';
import { attempt } from '../shared/toasts';
import { Action } from './Action';
import { addToDraft } from './drafts';
import { FileChip } from './FileChip';
import { PassageList } from './PassageList';
import { PromptInput } from './PromptInput';

interface PromptViewProps {
  turn: Turn;
  last: boolean;
  open: (turn?: number) => Promise<void>;
}

export function PromptView({ turn, last, open }: PromptViewProps): ReactElement {
  const [edited, setEdited] = useState<number | null>(null);
  const editing = edited === turn.id;

  async function takeBack(): Promise<void> {
    addToDraft(turn.conversation, await client.call('chat.withdraw', { turn: turn.id }));
    await open();
  }

  return (
    <article className="prompt" aria-label="Your message">
      {turn.attachments.length > 0 && (
        <ul className="file-chips">
          {turn.attachments.map(({ name, bytes, searched }, index) => (
            <FileChip key={index} name={name}>
              <Text color="gray">
                {formatBytes(bytes)}
                {searched && ', searched'}
              </Text>
            </FileChip>
          ))}
        </ul>
      )}
      {turn.passages.length > 0 && (
        <details className="prompt-passages">
          <summary>{formatQuantity(turn.passages.length, 'passage')} given</summary>
          <PassageList label="Passages given" passages={turn.passages} />
        </details>
      )}
      {editing && <PromptEditor turn={turn} onClose={() => setEdited(null)} />}
      {!editing && turn.prompt && <div className="prompt-text">{turn.prompt}</div>}
      {!editing && (
        <Flex className="turn-actions" align="center" gap="3">
          <Flex className="prompt-actions" gap="3">
            <CopyButton text={turn.prompt} label="Copy message" />
            <Action label="Edit" icon={Pencil} onClick={() => setEdited(turn.id)} />
          </Flex>
          {last && canTakeBack(turn) && (
            <Action label="Take back" icon={Undo2} onClick={() => attempt(takeBack())} />
          )}
          {turn.versions.length > 1 && <Versions turn={turn} open={open} />}
        </Flex>
      )}
    </article>
  );
}

function PromptEditor({ turn, onClose }: { turn: Turn; onClose: () => void }): ReactElement {
  const [prompt, setPrompt] = useState(turn.prompt);
  return (
    <form
      className="prompt-box"
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
      onSubmit={(event) => {
        event.preventDefault();
        attempt(client.call('chat.revise', { turn: turn.id, prompt }).then(onClose));
      }}
    >
      <PromptInput
        aria-label="Edited text"
        value={prompt}
        onChange={({ target }) => setPrompt(target.value)}
      />
      <Flex align="center" gap="2">
        <Text size="1" color="gray" mr="auto">
          What follows is kept as an earlier version.
        </Text>
        <Button type="button" variant="soft" color="gray" onClick={onClose}>
          Cancel
        </Button>
        <Button type="submit">Ask again</Button>
      </Flex>
    </form>
  );
}

function Versions({ turn: { id, versions }, open }: Omit<PromptViewProps, 'last'>): ReactElement {
  const index = versions.indexOf(id);
  const [previous, next] = [versions[index - 1], versions[index + 1]];
  return (
    <>
      <Action
        label="Previous version"
        icon={ChevronLeft}
        disabled={!previous}
        onClick={() => void open(previous)}
      />
      <Text size="1" color="gray">
        {index + 1} / {versions.length}
      </Text>
      <Action
        label="Next version"
        icon={ChevronRight}
        disabled={!next}
        onClick={() => void open(next)}
      />
    </>
  );
}
