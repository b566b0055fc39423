import { Box, Button, Flex } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { ModelInfo } from '../../app/protocol/models';
import { client } from '../shared/client';
import { formatQuantity } from '../shared/format';
import { Notice } from '../shared/Notice';
import { attempt } from '../shared/toasts';

/** For a model whose experts are not yet stored as the GPU reads them. */
export function RewriteOffer({ model }: { model: ModelInfo }): ReactElement | null {
  const { name, layersToRewrite, drives } = model;
  if (layersToRewrite === 0 || drives.some(({ present }) => !present)) return null;
  return (
    <Flex align="center" gap="3">
      <Box flexGrow="1">
        <Notice tone="info">
          The CPU has to reorder the experts of {formatQuantity(layersToRewrite, 'layer')} each time
          the GPU reads them. Once rewritten, they go straight from the drives to the GPU. Nothing
          is downloaded and answers stay the same, but earlier versions of Tributary will no longer
          open the model.
        </Notice>
      </Box>
      <Button variant="soft" onClick={() => attempt(client.call('models.rewrite', { name }))}>
        Rewrite experts
      </Button>
    </Flex>
  );
}
