import { Avatar, Box, Button, Card, Flex, Heading, Text } from '@radix-ui/themes';
import { Check, Download } from 'lucide-react';
import type { ReactElement } from 'react';
import type { ModelInfo } from '../../app/protocol/models';
import { startChatWith } from '../chat/actions';
import { RemoveButton } from '../drives/RemoveButton';
import { isHalted, TaskStatus } from '../drives/TaskStatus';
import { formatQuantity } from '../shared/format';
import { closeWizard } from './wizard';

function startChatting(model: string): void {
  startChatWith(model);
  closeWizard();
}

function describeInstall({ status, task, drives }: ModelInfo): string {
  if (status !== 'installing')
    return `Installed on ${formatQuantity(drives.length, 'drive')}, and ready.`;
  if (task && isHalted(task)) return 'Nothing more is installed until you resume.';
  return 'You can close the window: this goes on, and tells you when it is done.';
}

export function InstallCard({ model }: { model: ModelInfo }): ReactElement {
  const done = model.status !== 'installing';
  const isWorking = !done || model.task?.kind === 'drafter';
  return (
    <Card size="3" asChild>
      <section aria-label={model.name}>
        <Flex align="center" gap="3" mb={isWorking ? '4' : '0'}>
          <Avatar
            color={done ? 'green' : undefined}
            fallback={done ? <Check size={20} /> : <Download size={20} />}
          />
          <Box flexGrow="1" minWidth="0">
            <Heading as="h3" size="3" truncate>
              {model.name}
            </Heading>
            <Text as="p" size="2" color="gray" role="status">
              {describeInstall(model)}
            </Text>
          </Box>
          {done ? (
            <Button onClick={() => startChatting(model.name)}>Start chatting</Button>
          ) : (
            <RemoveButton model={model} />
          )}
        </Flex>
        {isWorking && <TaskStatus model={model} />}
      </section>
    </Card>
  );
}
