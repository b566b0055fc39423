import { Button, Dialog, Flex, Select, Spinner } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import { ForecastFigures } from '../jobs/ForecastFigures';
import { client } from '../shared/client';
import { Figure } from '../shared/Figure';
import { formatCount } from '../shared/format';
import { useModels } from '../shared/models';
import { Notice } from '../shared/Notice';
import { useAction } from '../shared/useAction';
import { useQuery } from '../shared/useQuery';

interface StudyProps {
  name: string;
  onClose: () => void;
}

function Plan({ name, model, onClose }: StudyProps & { model: string }): ReactElement {
  const { data: preview, error, loading } = useQuery('study.preview', { name, model });
  const { data: job } = useQuery('study.job', { name });
  const starting = useAction(() => client.call('study.start', { name, model }).then(onClose));
  const unfinished = job && !['done', 'cancelled'].includes(job.state);
  const problem = error ?? starting.error;
  return (
    <>
      {loading && <Spinner />}
      {problem && <Notice tone="error">{problem}</Notice>}
      {unfinished && (
        <Notice tone="info">
          The study by {job.model} is not finished. Continue it, or cancel it under Jobs to start
          another.
        </Notice>
      )}
      {!unfinished && preview === null && (
        <Notice tone="good">Every document has been studied.</Notice>
      )}
      {!unfinished && preview && (
        <Flex gap="5" wrap="wrap">
          <Figure size="3" label="New or changed" value={formatCount(preview.requests)} />
          {preview.forecast && <ForecastFigures forecast={preview.forecast} />}
        </Flex>
      )}
      <Flex gap="3" justify="end">
        <Button variant="soft" color="gray" onClick={onClose}>
          Cancel
        </Button>
        <Button disabled={!preview} loading={starting.pending} onClick={starting.run}>
          {unfinished ? 'Continue' : 'Start'}
        </Button>
      </Flex>
    </>
  );
}

export function StudyDialog(props: StudyProps): ReactElement {
  const models = useModels().filter(
    ({ status, hasTokenizer }) => status !== 'installing' && hasTokenizer,
  );
  const [model, setModel] = useState(models[0]?.name);
  return (
    <Dialog.Root open onOpenChange={props.onClose}>
      <Dialog.Content maxWidth="600px">
        <Dialog.Title size="4">Study overnight</Dialog.Title>
        <Dialog.Description size="2" mb="4">
          A job has the model write each document's title, summary, keywords and the questions that
          it answers. They join the search and fill the catalogue. Pause it or set its hours under
          Jobs.
        </Dialog.Description>
        {model === undefined ? (
          <Notice tone="info">Add a model first.</Notice>
        ) : (
          <Flex direction="column" gap="4">
            <Select.Root value={model} onValueChange={setModel}>
              <Select.Trigger aria-label="Model" />
              <Select.Content position="popper">
                {models.map(({ name }) => (
                  <Select.Item key={name} value={name}>
                    {name}
                  </Select.Item>
                ))}
              </Select.Content>
            </Select.Root>
            <Plan key={model} {...props} model={model} />
          </Flex>
        )}
      </Dialog.Content>
    </Dialog.Root>
  );
}
