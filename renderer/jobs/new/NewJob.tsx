import { Button, Card, Flex, Grid, Text, TextField } from '@radix-ui/themes';
import { PackagePlus } from 'lucide-react';
import type { DragEvent, ReactElement } from 'react';
import { MAX_NAME_CHARACTERS } from '../../../app/protocol/batch';
import { bridge } from '../../shared/bridge';
import { EmptyState } from '../../shared/EmptyState';
import { folderName } from '../../shared/format';
import { useModels } from '../../shared/models';
import { navigate } from '../../shared/navigation';
import { Page } from '../../shared/Page';
import { attempt } from '../../shared/toasts';
import { ScheduleFields, withComingDeadline } from '../ScheduleFields';
import { answerOf, useAnswerDraft } from './answer-draft';
import { AnswerSection } from './AnswerSection';
import { chooseInput, isAudit, specOf, useDraft } from './draft';
import { fieldProblem } from './draft-problem';
import { Field, Section } from './fields';
import { InputSection } from './InputSection';
import { Preview } from './Preview';
import { PromptSection } from './PromptSection';

function allowFiles(event: DragEvent): void {
  if (event.dataTransfer.types.includes('Files')) event.preventDefault();
}

function takeDrop(event: DragEvent): void {
  allowFiles(event);
  const file = event.dataTransfer.files[0];
  if (file) attempt(chooseInput(bridge.pathOf(file)));
}

function Form({ models }: { models: string[] }): ReactElement {
  const draft = useDraft();
  const { input } = draft;
  const model = models.find((name) => name === draft.model) ?? models[0]!;
  const answerDraft = useAnswerDraft();
  const { answer, problem: answerProblem } = isAudit(draft) ? {} : answerOf(answerDraft);
  const schedule = withComingDeadline(draft.schedule);
  const spec = specOf({ ...draft, schedule, settings: { ...draft.settings, answer } }, model);
  const problem = answerProblem ?? (spec && fieldProblem(spec));
  return (
    <Grid
      columns="minmax(0, 6fr) minmax(0, 5fr)"
      gap="6"
      align="start"
      flexGrow="1"
      onDragOver={allowFiles}
      onDrop={takeDrop}
    >
      <Flex direction="column" gap="5">
        <InputSection />
        {input && input.kind !== 'openai' && <PromptSection input={input} />}
        <AnswerSection model={model} models={models} />
        <Section title="Schedule">
          <ScheduleFields
            schedule={draft.schedule}
            onChange={(schedule) => useDraft.setState({ schedule })}
          />
        </Section>
      </Flex>
      <Card size="2" style={{ position: 'sticky', top: 'var(--space-5)' }}>
        <Section title="Preview">
          <Field label="Name">
            <TextField.Root
              maxLength={MAX_NAME_CHARACTERS}
              placeholder={input && folderName(input.path)}
              value={draft.name}
              onChange={({ target }) => useDraft.setState({ name: target.value })}
            />
          </Field>
          {spec && !problem ? (
            <Preview key={input?.chosenAt} spec={spec} />
          ) : (
            <Text size="2" color="gray">
              {spec
                ? problem
                : 'Choose an input to see its prompts and when they would be answered.'}
            </Text>
          )}
        </Section>
      </Card>
    </Grid>
  );
}

export function NewJob(): ReactElement {
  const models = useModels()
    .filter(({ status, hasTokenizer }) => status !== 'installing' && hasTokenizer)
    .map(({ name }) => name);
  return (
    <Page title="New job">
      {models.length > 0 ? (
        <Form models={models} />
      ) : (
        <EmptyState
          icon={PackagePlus}
          title="No model is ready"
          description="A job needs an installed model."
        >
          <Button onClick={() => navigate({ screen: 'setup' })}>Add a model</Button>
        </EmptyState>
      )}
    </Page>
  );
}
