import { Box, Button, Flex } from '@radix-ui/themes';
import type { ReactNode } from 'react';
import { client } from '../shared/client';
import { Notice } from '../shared/Notice';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';

/** Forgetting one deletes no file, so it needs no confirming. */
export function UnreadableModels(): ReactNode {
  const { data = [] } = useQuery('models.unreadable', {}, { refreshOn: ['models.changed'] });
  return data.map(({ name, message }) => (
    <Flex key={name} align="center" gap="3" mb="4">
      <Box flexGrow="1">
        <Notice tone="error">{message}</Notice>
      </Box>
      <Button
        variant="soft"
        color="gray"
        onClick={() => attempt(client.call('models.remove', { name }))}
      >
        Forget
      </Button>
    </Flex>
  ));
}
