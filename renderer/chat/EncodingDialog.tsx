import { Button, Dialog, Flex, Select, TextArea } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { ReadFile } from '../../app/protocol/chat';
import { ENCODINGS } from '../shared/encodings';
import { Notice } from '../shared/Notice';
import { useQuery } from '../shared/useQuery';
import type { EncodedFile } from './attachments';

const SAMPLE = { before: 80, length: 600 };

/** Encodings agree on plain English, so the sample is taken where the text first leaves it. */
function sampleOf(text: string): string {
  const start = Math.max(0, text.search(/\P{ASCII}/u) - SAMPLE.before);
  return text.slice(start, start + SAMPLE.length);
}

interface EncodingDialogProps {
  file: EncodedFile;
  onAttach: (read: ReadFile) => void;
  /** Called after either answer. */
  onClose: () => void;
}

export function EncodingDialog({ file, onAttach, onClose }: EncodingDialogProps): ReactElement {
  const [encoding, setEncoding] = useState(ENCODINGS[0]![0]);
  const { data, error, loading } = useQuery('chat.readFile', { ...file, encoding });
  const problem = error ?? (data === null ? 'It is not in this encoding either.' : undefined);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="520px">
        <Dialog.Title size="4" truncate>
          Choose the encoding of {file.name}
        </Dialog.Title>
        <Dialog.Description size="2">
          It is not UTF-8. Choose the one in which the sample reads right.
        </Dialog.Description>
        <Flex direction="column" gap="3" mt="4">
          <Select.Root value={encoding} onValueChange={setEncoding}>
            <Select.Trigger aria-label="Text encoding" />
            <Select.Content>
              {ENCODINGS.map(([value, label]) => (
                <Select.Item key={value} value={value}>
                  {label}
                </Select.Item>
              ))}
            </Select.Content>
          </Select.Root>
          {problem ? (
            <Notice tone="warning">{problem}</Notice>
          ) : (
            <TextArea
              aria-label="Sample"
              readOnly
              rows={6}
              value={sampleOf(data?.attachment.text ?? '')}
            />
          )}
        </Flex>
        <Flex gap="3" mt="5" justify="end">
          <Dialog.Close>
            <Button variant="soft" color="gray">
              Cancel
            </Button>
          </Dialog.Close>
          <Dialog.Close>
            <Button disabled={!data || loading} onClick={() => onAttach(data!)}>
              Attach
            </Button>
          </Dialog.Close>
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
