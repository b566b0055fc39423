import { Button, Dialog, Flex, TextField } from '@radix-ui/themes';
import { useState, type FormEvent, type ReactElement } from 'react';
import { MAX_NAME_CHARACTERS, type JobSummary } from '../../app/protocol/batch';
import { client } from '../shared/client';
import { attempt } from '../shared/toasts';

export function RenameDialog(props: { job: JobSummary; onClose: () => void }): ReactElement {
  const [name, setName] = useState(props.job.name);

  function save(event: FormEvent): void {
    event.preventDefault();
    attempt(client.call('batch.rename', { job: props.job.id, name }));
    props.onClose();
  }

  return (
    <Dialog.Root open onOpenChange={props.onClose}>
      <Dialog.Content maxWidth="420px" aria-describedby={undefined}>
        <Dialog.Title size="4">Rename job</Dialog.Title>
        <form onSubmit={save}>
          <TextField.Root
            aria-label="Name"
            maxLength={MAX_NAME_CHARACTERS}
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
          <Flex gap="3" mt="5" justify="end">
            <Button type="button" variant="soft" color="gray" onClick={props.onClose}>
              Cancel
            </Button>
            <Button disabled={!name.trim()}>Rename</Button>
          </Flex>
        </form>
      </Dialog.Content>
    </Dialog.Root>
  );
}
