import { Checkbox, Flex, Grid, Select, Text, TextArea } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { RequestSettings } from '../../../app/protocol/batch';
import { reasoningEffort, type ReasoningEffort } from '../../../app/protocol/text';
import { DEVICE_HELP, DeviceSelect } from '../../shared/DeviceSelect';
import { AnswerFormFields } from './AnswerFormFields';
import { DEFAULT_SETTINGS, isAudit, useDraft } from './draft';
import { Field, NumberField, Section } from './fields';

const EFFORTS: Record<ReasoningEffort, string> = {
  none: 'Off',
  low: 'Low',
  medium: 'Medium',
  high: 'High',
  max: 'Maximum',
};

function change(changes: Partial<RequestSettings>): void {
  useDraft.setState(({ settings }) => ({ settings: { ...settings, ...changes } }));
}

export function AnswerSection({
  model,
  models,
}: {
  model: string;
  models: string[];
}): ReactElement {
  const { settings, input, device, fresh } = useDraft();
  const count = (key: 'maxTokens' | 'maxReasoningTokens' | 'seed', label: string): ReactElement => (
    <NumberField
      label={label}
      min={key === 'maxTokens' ? 1 : 0}
      placeholder={String(DEFAULT_SETTINGS[key])}
      value={settings[key]}
      onChange={(value) => change({ [key]: value })}
    />
  );
  return (
    <Section title="Answers">
      {!useDraft(isAudit) && <AnswerFormFields />}
      <Grid columns="repeat(auto-fit, minmax(max(120px, 30%), 1fr))" gap="3">
        <Field label="Model">
          <Select.Root value={model} onValueChange={(name) => useDraft.setState({ model: name })}>
            <Select.Trigger />
            <Select.Content>
              {models.map((name) => (
                <Select.Item key={name} value={name}>
                  {name}
                </Select.Item>
              ))}
            </Select.Content>
          </Select.Root>
        </Field>
        <Field label="Reasoning effort">
          <Select.Root
            value={settings.reasoningEffort}
            onValueChange={(effort) => change({ reasoningEffort: reasoningEffort.parse(effort) })}
          >
            <Select.Trigger />
            <Select.Content>
              {Object.entries(EFFORTS).map(([effort, label]) => (
                <Select.Item key={effort} value={effort}>
                  {label}
                </Select.Item>
              ))}
            </Select.Content>
          </Select.Root>
        </Field>
        {count('maxReasoningTokens', 'Reasoning token cap')}
        {count('maxTokens', 'Token limit in all')}
        <NumberField
          label="Temperature"
          min={0}
          max={2}
          step={0.1}
          placeholder="Model's own"
          value={settings.temperature}
          onChange={(temperature) => change({ temperature })}
        />
        {count('seed', 'Seed')}
      </Grid>
      <Grid columns="1fr 2fr" gap="3" align="end">
        <Field label="Device">
          <DeviceSelect value={device} onChange={(device) => useDraft.setState({ device })} />
        </Field>
        <Text size="1" color="gray">
          {DEVICE_HELP}
        </Text>
      </Grid>
      {input?.kind !== 'openai' && (
        <Field label="System prompt (optional)">
          <TextArea
            rows={2}
            resize="vertical"
            value={settings.systemPrompt}
            onChange={({ target }) => change({ systemPrompt: target.value })}
          />
        </Field>
      )}
      <Flex gap="2" align="center" asChild>
        <Text as="label" size="2">
          <Checkbox
            checked={!fresh}
            onCheckedChange={(reuse) => useDraft.setState({ fresh: !reuse })}
          />
          Reuse earlier answers to the same requests
        </Text>
      </Flex>
    </Section>
  );
}
