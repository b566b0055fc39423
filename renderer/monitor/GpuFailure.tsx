import { Button, Flex } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { Notice } from '../shared/Notice';
import { useAction } from '../shared/useAction';
import { client } from '../shared/client';
import { useGpuStatus } from '../shared/DeviceSelect';

export function GpuFailure(): ReactElement | null {
  const status = useGpuStatus();
  const test = useAction(async () => void (await client.call('gpu.test', undefined)));
  if (status?.state !== 'failed') return null;
  return (
    <Flex align="center" gap="3">
      <Notice tone="warning">{status.reason} All work goes on with the CPU.</Notice>
      <Button variant="soft" color="gray" loading={test.pending} onClick={test.run}>
        Test the GPU again
      </Button>
    </Flex>
  );
}
