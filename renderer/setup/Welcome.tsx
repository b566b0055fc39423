import { Button, Flex, Heading, Text } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { ModelInfo } from '../../app/protocol/models';
import { adoptDrives } from '../drives/adopt';
import { useModels } from '../shared/models';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { Catalogue } from './Catalogue';
import { InstallCard } from './InstallCard';
import { turnPage, useWizard } from './wizard';

/** The installs that have been under way while this page was open, so that one's end shows. */
function useWatchedInstalls(models: ModelInfo[]): ModelInfo[] {
  const [names, setNames] = useState<string[]>([]);
  const fresh = models.find(({ name, status }) => status === 'installing' && !names.includes(name));
  if (fresh) setNames([...names, fresh.name]);
  return models.filter(({ name }) => names.includes(name));
}

export function Welcome(): ReactElement {
  const models = useModels();
  const installs = useWatchedInstalls(models);
  const [firstLaunch] = useState(models.every(({ status }) => status === 'installing'));
  return (
    <Page title="Add a model" width="narrow">
      <Flex direction="column" gap="4" my="auto">
        <Flex direction="column" gap="1">
          <Heading as="h2" size="7" align="center">
            {firstLaunch ? 'Welcome to Tributary' : 'Add another model'}
          </Heading>
          <Text as="p" size="3" color="gray" align="center">
            Run models far larger than memory, streamed from your SSDs.
          </Text>
        </Flex>
        {installs.map((model) => (
          <InstallCard key={model.name} model={model} />
        ))}
        <Catalogue />
        <Flex justify="center" gap="2" wrap="wrap">
          <Button variant="soft" onClick={() => useWizard.setState({ planning: true })}>
            Plan before you buy
          </Button>
          <Button variant="soft" onClick={() => turnPage(1)}>
            Choose model and drives
          </Button>
          <Button variant="soft" color="gray" onClick={() => attempt(adoptDrives())}>
            Adopt another Mac's drives…
          </Button>
        </Flex>
      </Flex>
    </Page>
  );
}
