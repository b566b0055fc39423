import { Button } from '@radix-ui/themes';
import { HardDrive } from 'lucide-react';
import type { ReactElement } from 'react';
import { EmptyState } from '../shared/EmptyState';
import { useModels } from '../shared/models';
import { navigate } from '../shared/navigation';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { adoptDrives } from './adopt';
import { ModelSection } from './ModelSection';
import { UnreadableModels } from './UnreadableModels';

export function ModelsScreen(): ReactElement {
  const models = useModels();
  const adopt = (
    <Button variant="soft" onClick={() => attempt(adoptDrives())}>
      Adopt drives…
    </Button>
  );
  return (
    <Page title="Models" actions={adopt}>
      <UnreadableModels />
      {models.map((model) => (
        // A speed test no longer holds once the drives have changed.
        <ModelSection
          key={[model.name, ...model.drives.map(({ id }) => id)].join()}
          model={model}
        />
      ))}
      {models.length === 0 && (
        <EmptyState
          icon={HardDrive}
          title="No model on your drives yet"
          description="Install one, or adopt drives that were set up on another Mac."
        >
          <Button onClick={() => navigate({ screen: 'setup' })}>Add a model</Button>
        </EmptyState>
      )}
    </Page>
  );
}
