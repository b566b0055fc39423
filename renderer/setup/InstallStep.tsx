import { Button } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { Notice } from '../shared/Notice';
import { useModels } from '../shared/models';
import { InstallCard } from './InstallCard';
import { StepPage } from './StepPage';
import { closeWizard, useWizard } from './wizard';

export function InstallStep(): ReactElement {
  const name = useWizard((wizard) => wizard.name);
  const model = useModels().find((other) => other.name === name);
  return (
    <StepPage
      title="Install"
      description="The Mac stays awake while its lid is open. After a restart, a lost network or an unplugged drive, the install goes on where it stopped."
      footer={
        <Button variant="soft" color="gray" onClick={closeWizard}>
          Close
        </Button>
      }
    >
      {model ? <InstallCard model={model} /> : <Notice tone="info">{name} was removed.</Notice>}
    </StepPage>
  );
}
