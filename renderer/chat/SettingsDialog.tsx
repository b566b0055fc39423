import { Button, Dialog, Flex, Grid, Text, TextArea, TextField } from '@radix-ui/themes';
import { useState, type ReactElement, type ReactNode } from 'react';
import type { ChatSettings } from '../../app/protocol/chat';
import { DEVICE_HELP, DeviceSelect } from '../shared/DeviceSelect';
import { useQuery } from '../shared/useQuery';

interface SettingsDialogProps {
  settings: ChatSettings;
  onSave: (changes: Partial<ChatSettings>) => void;
  onClose: () => void;
}

export function SettingsDialog({ settings, onSave, onClose }: SettingsDialogProps): ReactElement {
  const { data: sampling } = useQuery('chat.modelSampling', { model: settings.model });
  const [device, setDevice] = useState(settings.device);
  const fields = [
    {
      name: 'temperature',
      label: 'Temperature',
      min: 0,
      max: 2,
      step: 'any',
      unset: sampling?.temperature,
    },
    { name: 'topP', label: 'Top-p', min: 0.001, max: 1, step: 'any', unset: sampling?.topP },
    { name: 'maxTokens', label: 'Token limit', min: 1, max: 2 ** 31, step: 1, unset: 'None' },
    { name: 'seed', label: 'Seed', min: 0, max: 2 ** 32 - 1, step: 1, unset: 'Random' },
  ] as const;

  function save(form: FormData): void {
    const numbers = fields.map(
      ({ name }) => [name, form.get(name) ? Number(form.get(name)) : null] as const,
    );
    onSave({
      systemPrompt: form.get('systemPrompt') as string,
      device,
      ...Object.fromEntries(numbers),
    });
  }

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="520px">
        <Dialog.Title size="4">Chat settings</Dialog.Title>
        <Dialog.Description size="2" color="gray" mb="4">
          They apply to this chat’s next answers. Leave a field empty for its default.
        </Dialog.Description>
        <form
          // An action would reset the fields, which must outlast a cancelled warning.
          onSubmit={(event) => {
            event.preventDefault();
            save(new FormData(event.currentTarget));
          }}
        >
          <Field label="System prompt">
            <TextArea
              name="systemPrompt"
              rows={6}
              resize="vertical"
              defaultValue={settings.systemPrompt}
            />
          </Field>
          <Grid columns="4" gap="3" mt="3">
            {fields.map(({ label, unset, ...input }) => (
              <Field key={input.name} label={label}>
                <TextField.Root
                  type="number"
                  {...input}
                  placeholder={unset?.toString()}
                  defaultValue={settings[input.name] ?? ''}
                />
              </Field>
            ))}
          </Grid>
          <Flex align="end" gap="3" mt="3">
            <Field label="Device">
              <DeviceSelect value={device} onChange={setDevice} />
            </Field>
            <Text size="1" color="gray">
              {DEVICE_HELP}
            </Text>
          </Flex>
          <Flex justify="end" gap="3" mt="5">
            <Button type="button" variant="soft" color="gray" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit">Save</Button>
          </Flex>
        </form>
      </Dialog.Content>
    </Dialog.Root>
  );
}

function Field({ label, children }: { label: string; children: ReactNode }): ReactElement {
  return (
    <label>
      <Text as="div" size="2" weight="medium" mb="1">
        {label}
      </Text>
      {children}
    </label>
  );
}
