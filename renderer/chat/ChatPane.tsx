import { Select, Text } from '@radix-ui/themes';
import { SlidersHorizontal } from 'lucide-react';
import { useState, type ReactElement, type ReactNode } from 'react';
import { useDropzone } from 'react-dropzone';
import type { ChatSettings, Draft, ReadFile } from '../../app/protocol/chat';
import { MonitorStrip } from '../monitor/MonitorStrip';
import { useModels } from '../shared/models';
import { Page } from '../shared/Page';
import { attempt, showError, showToast, whileToasting } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';
import { Action } from './Action';
import { ATTACHMENT_RULE, readAttachments, type EncodedFile } from './attachments';
import { Composer } from './Composer';
import { addToDraft, useDraft, type ChatId } from './drafts';
import { EffortSelect } from './EffortSelect';
import { EncodingDialog } from './EncodingDialog';
import { SettingsDialog } from './SettingsDialog';

interface ChatPaneProps {
  chat: ChatId;
  title: string;
  settings: ChatSettings;
  /** The turn that a message will follow, unless that is the end of the chosen versions. */
  after?: number;
  /** An earlier message has a file that is searched for each new one. */
  hasSearchedFiles?: boolean;
  /** Calls `applied` unless the user thinks better of it. */
  onConfigure: (changes: Partial<ChatSettings>, applied?: () => void) => void;
  onSend: (message: Draft) => Promise<unknown>;
  /** Given while an answer is queued or running. */
  onStop?: () => void;
  children: ReactNode;
}

/** The title bar and the composer, around a chat's messages. Files can be dropped anywhere on it. */
export function ChatPane({
  title,
  onConfigure,
  children,
  ...composer
}: ChatPaneProps): ReactElement {
  const { chat, settings } = composer;
  const [configuring, setConfiguring] = useState(false);
  const { data: reasons } = useQuery(
    'chat.modelReasons',
    { model: settings.model },
    { refreshOn: ['models.changed'] },
  );
  const attached = useDraft(chat).attachments.length;

  const [undecoded, setUndecoded] = useState<EncodedFile[]>([]);

  function add(read: ReadFile[]): void {
    addToDraft(chat, { attachments: read.map(({ attachment }) => attachment) });
    for (const note of read.flatMap(({ notes }) => notes)) showToast(note);
  }
  async function attach(files: File[]): Promise<void> {
    const readings = await whileToasting('Reading…', readAttachments(files, attached));
    add(readings.read);
    setUndecoded((earlier) => [...earlier, ...readings.undecoded]);
    for (const problem of readings.problems) showError(problem);
  }
  const drop = useDropzone({
    noClick: true,
    noKeyboard: true,
    onDrop: (files) => attempt(attach(files)),
  });

  const actions = (
    <>
      <ModelSelect value={settings.model} onChange={(model) => onConfigure({ model })} />
      <Action
        label="Chat settings"
        icon={SlidersHorizontal}
        size="2"
        onClick={() => setConfiguring(true)}
      />
    </>
  );
  return (
    <div {...drop.getRootProps({ className: 'chat-pane' })}>
      <Page title={title} actions={actions} width="fill">
        <MonitorStrip />
        {children}
        <Composer
          {...composer}
          onAttach={drop.open}
          onCollection={(collection) => onConfigure({ collection })}
        >
          {reasons && (
            <EffortSelect value={settings.effort} onChange={(effort) => onConfigure({ effort })} />
          )}
        </Composer>
      </Page>
      <input {...drop.getInputProps({ hidden: true, style: { display: 'none' } })} />
      {drop.isDragActive && (
        <div className="chat-drop">
          <Text size="4" weight="bold">
            Drop to attach
          </Text>
          <Text color="gray">{ATTACHMENT_RULE}</Text>
        </div>
      )}
      {undecoded[0] && (
        <EncodingDialog
          key={undecoded.length}
          file={undecoded[0]}
          onAttach={(read) => add([read])}
          onClose={() => setUndecoded(undecoded.slice(1))}
        />
      )}
      {configuring && (
        <SettingsDialog
          settings={settings}
          onSave={(changes) => onConfigure(changes, () => setConfiguring(false))}
          onClose={() => setConfiguring(false)}
        />
      )}
    </div>
  );
}

function ModelSelect({
  value,
  onChange,
}: {
  value: string;
  onChange: (model: string) => void;
}): ReactElement {
  return (
    <Select.Root value={value} onValueChange={onChange}>
      <Select.Trigger className="chat-model" aria-label="Model" variant="soft" color="gray">
        {value}
      </Select.Trigger>
      <Select.Content position="popper" align="end">
        {useModels().map(({ name, hasTokenizer }) => (
          <Select.Item key={name} value={name} disabled={!hasTokenizer}>
            {hasTokenizer ? name : `${name} (token ids only)`}
          </Select.Item>
        ))}
      </Select.Content>
    </Select.Root>
  );
}
