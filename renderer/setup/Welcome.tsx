import { Avatar, Button, Card, Flex, Grid, Heading, Text } from '@radix-ui/themes';
import { HardDrive, Sprout, type LucideIcon } from 'lucide-react';
import { useState, type ReactElement, type ReactNode } from 'react';
import { STARTER_MODEL, type ModelInfo } from '../../app/protocol/models';
import { adoptDrives } from '../drives/adopt';
import { Notice } from '../shared/Notice';
import { useAction } from '../shared/useAction';
import { client } from '../shared/client';
import { useModels } from '../shared/models';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { InstallCard } from './InstallCard';
import { turnPage } from './wizard';

interface OfferProps {
  icon: LucideIcon;
  title: string;
  description: string;
  children: ReactNode;
}

function Offer({ icon: Icon, title, description, children }: OfferProps): ReactElement {
  return (
    <Card size="3">
      <Flex direction="column" gap="2" height="100%">
        <Avatar size="4" mb="2" fallback={<Icon size={24} />} />
        <Heading as="h3" size="4">
          {title}
        </Heading>
        <Text as="p" size="2" color="gray" mb="auto">
          {description}
        </Text>
        <Flex direction="column" mt="3">
          {children}
        </Flex>
      </Flex>
    </Card>
  );
}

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
  const starter = models.find(
    ({ source }) => source.kind === 'hub' && source.repository === STARTER_MODEL,
  );
  const installStarter = useAction(() =>
    client.call('models.install', {
      source: { kind: 'hub', repository: STARTER_MODEL },
      drives: [],
    }),
  );
  const starterLabel = starter?.status === 'installing' ? 'Partly installed' : 'Installed';
  return (
    <Page title="Add a model" width="narrow">
      <Flex direction="column" gap="4" my="auto" pb="6">
        <Flex direction="column" gap="2" mb="3">
          <Heading as="h2" size="8" align="center">
            {firstLaunch ? 'Welcome to Tributary' : 'Add another model'}
          </Heading>
          <Text as="p" size="3" color="gray" align="center">
            Run models far larger than memory, streamed from your SSDs.
          </Text>
        </Flex>
        {installs.map((model) => (
          <InstallCard key={model.name} model={model} />
        ))}
        {installStarter.error && <Notice tone="error">{installStarter.error}</Notice>}
        <Grid columns="2" gap="4">
          <Offer
            icon={Sprout}
            title="Try it in minutes"
            description="IBM's Granite 3.1 1B is a small mixture of experts under the Apache 2.0 licence. It is a 2.7 GB download, and needs no extra drive."
          >
            <Button
              size="3"
              disabled={starter ? true : undefined}
              loading={installStarter.pending}
              onClick={installStarter.run}
            >
              {starter ? starterLabel : 'Install the starter model'}
            </Button>
          </Offer>
          <Offer
            icon={HardDrive}
            title="Set up Kimi K3"
            description="Or any supported model, from the Hub or a folder. Choose your drives, measure them, and see the speed to expect before you download."
          >
            <Button size="3" variant="soft" onClick={() => turnPage(1)}>
              Choose model and drives
            </Button>
          </Offer>
        </Grid>
        <Flex justify="center" mt="2">
          <Button variant="ghost" onClick={() => attempt(adoptDrives())}>
            Adopt drives set up on another Mac…
          </Button>
        </Flex>
      </Flex>
    </Page>
  );
}
