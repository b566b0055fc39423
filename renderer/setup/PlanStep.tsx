import { Button, Card } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { Notice } from '../shared/Notice';
import { canCarryOut, PlanEditor } from '../drives/PlanEditor';
import { useAction } from '../shared/useAction';
import { DeviceRow } from '../settings/DeviceRow';
import { client } from '../shared/client';
import { useQuery } from '../shared/useQuery';
import { Projection } from './Projection';
import { BackButton, StepPage } from './StepPage';
import { setArrangement, useWizard, type InspectedSource } from './wizard';

export function PlanStep({ info }: { info: InspectedSource }): ReactElement {
  const { arrangement, name } = useWizard();
  const request = { source: info.source, ...arrangement };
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
      <Card className="setting-group">
        <DeviceRow />
      </Card>
      {plan.data && <Projection info={info} plan={plan.data} />}
    </StepPage>
  );
}
