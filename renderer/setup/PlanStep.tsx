import { Button, Card, Checkbox, Flex, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { KIMI_K3 } from '../../app/protocol/models';
import { DRAFTER_PITCH, RELEASED_DRAFTER } from '../drives/DrafterRow';
import { Notice } from '../shared/Notice';
import { canCarryOut, PlanEditor } from '../drives/PlanEditor';
import { useAction } from '../shared/useAction';
import { DeviceRow } from '../settings/DeviceRow';
import { client } from '../shared/client';
import { useQuery } from '../shared/useQuery';
import { Projection } from './Projection';
import { BackButton, StepPage } from './StepPage';
import { setArrangement, useWizard, type InspectedSource } from './wizard';

function DrafterChoice({ checked }: { checked: boolean }): ReactElement {
  return (
    <Card asChild>
      <label>
        <Flex align="center" gap="3">
          <Checkbox
            checked={checked}
            onCheckedChange={(value) => useWizard.setState({ withDrafter: value === true })}
          />
          <Flex direction="column">
            <Text size="2" weight="medium">
              Also install its drafter
            </Text>
            <Text size="1" color="gray">
              {DRAFTER_PITCH} You can add it later.
            </Text>
          </Flex>
        </Flex>
      </label>
    </Card>
  );
}

export function PlanStep({ info }: { info: InspectedSource }): ReactElement {
  const { source } = info;
  // Installing from a folder needs no network, unless the user asks for the download.
  const isRelease = source.kind === 'hub' && source.repository === KIMI_K3;
  const { arrangement, name, withDrafter = isRelease } = useWizard();
  const drafter = info.takesDrafter && withDrafter ? RELEASED_DRAFTER : undefined;
  const request = { source, drafter, ...arrangement };
  const plan = useQuery('models.plan', request, { refreshOn: ['drives.changed'] });
  const install = useAction(async () => {
    const model = await client.call('models.install', {
      ...request,
      name: name.trim() || info.suggestedName,
    });
    useWizard.setState({ name: model.name, step: 'Install' });
  });
  const footer = (
    <>
      {install.error && <Notice tone="error">{install.error}</Notice>}
      <BackButton />
      <Button disabled={!canCarryOut(plan)} loading={install.pending} onClick={install.run}>
        Install
      </Button>
    </>
  );
  return (
    <StepPage
      title="Review the plan"
      description="Every expert is cut across the drives by their speed, so that they finish each read together."
      footer={footer}
    >
      <PlanEditor
        query={plan}
        weights={info.weights}
        arrangement={arrangement}
        onChange={setArrangement}
      />
      {info.takesDrafter && <DrafterChoice checked={withDrafter} />}
      <Card className="setting-group">
        <DeviceRow />
      </Card>
      {plan.data && <Projection info={info} plan={plan.data} />}
    </StepPage>
  );
}
