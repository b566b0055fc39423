import { Button, Dialog, Flex } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { client } from '../shared/client';
import { formatCount } from '../shared/format';
import { attempt } from '../shared/toasts';
import { NumberField } from './new/fields';

interface RetryDialogProps {
  job: string;
  /** The highest limit at which an answer was cut off. */
  limit: number;
  onClose: () => void;
}

export function RetryDialog({ job, limit, onClose }: RetryDialogProps): ReactElement {
  const [maxTokens, setMaxTokens] = useState<number | undefined>(2 * limit);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="420px">
        <Dialog.Title size="4">Retry failed requests</Dialog.Title>
        <Dialog.Description size="2" mb="3">
          Answers were cut off at {formatCount(limit)} tokens, and need a higher limit to finish.
        </Dialog.Description>
        <NumberField
          label="Token limit in all"
          min={limit + 1}
          value={maxTokens}
          onChange={setMaxTokens}
        />
        <Flex gap="3" mt="5" justify="end">
          <Button variant="soft" color="gray" onClick={onClose}>
            Cancel
          </Button>
          <Dialog.Close>
            <Button
              disabled={!Number.isSafeInteger(maxTokens) || maxTokens! <= limit}
              onClick={() => attempt(client.call('batch.retry', { job, maxTokens }))}
            >
              Retry
            </Button>
          </Dialog.Close>
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
