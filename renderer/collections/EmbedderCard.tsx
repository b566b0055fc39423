import { Button, Card, Flex, Progress, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { DEFAULT_EMBEDDER, type EmbedderStatus } from '../../app/protocol/embedding';
import { bridge } from '../shared/bridge';
import { client } from '../shared/client';
import { formatBytes } from '../shared/format';
import { Notice } from '../shared/Notice';
import { attempt } from '../shared/toasts';

function describe({ installed, installing }: EmbedderStatus): string {
  if (installing)
    return `Installing the embedding model: ${formatBytes(installing.doneBytes)} so far.`;
  if (installed) return `Searching by words and by meaning, with ${installed.name}.`;
  return `Searching by words only. An embedding model of ${formatBytes(DEFAULT_EMBEDDER.bytes)} also finds passages that say it in other words or another language. It runs on this computer.`;
}

/** A failure arrives as the status's problem. */
function install(folder?: string): void {
  const source = folder === undefined ? undefined : ({ kind: 'folder', folder } as const);
  void Promise.allSettled([client.call('embedding.install', { source })]);
}

async function installFromFolder(): Promise<void> {
  const [folder] = await bridge.pickFolders({ title: 'Choose a sentence-transformers model' });
  if (folder) install(folder);
}

export function EmbedderCard({ status }: { status: EmbedderStatus }): ReactElement {
  const { installed, installing, problem } = status;
  return (
    <Card role="region" aria-label="Search by meaning">
      <Flex direction="column" gap="2">
        <Flex align="center" gap="3">
          <Text size="2" color="gray" mr="auto">
            {describe(status)}
          </Text>
          {installed || installing ? (
            <Button
              size="1"
              variant="soft"
              color="gray"
              onClick={() => attempt(client.call('embedding.remove'))}
            >
              {installed ? 'Remove model' : 'Cancel'}
            </Button>
          ) : (
            <>
              <Button
                size="1"
                variant="soft"
                color="gray"
                onClick={() => attempt(installFromFolder())}
              >
                From a folder…
              </Button>
              <Button size="1" onClick={() => install()}>
                Download
              </Button>
            </>
          )}
        </Flex>
        {installing && (
          <Progress
            aria-label="Installing"
            value={(100 * installing.doneBytes) / (installing.totalBytes || 1)}
          />
        )}
        {problem && <Notice tone="error">{problem}</Notice>}
      </Flex>
    </Card>
  );
}
