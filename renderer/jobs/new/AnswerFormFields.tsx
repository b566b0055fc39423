import {
  Button,
  Checkbox,
  Flex,
  IconButton,
  SegmentedControl,
  Select,
  Text,
  TextArea,
  TextField,
} from '@radix-ui/themes';
import { Plus, X } from 'lucide-react';
import type { ReactElement } from 'react';
import {
  chooseKind,
  FIELD_TYPES,
  NEW_FIELD,
  useAnswerDraft,
  type AnswerDraft,
  type FieldDraft,
} from './answer-draft';
import { Field } from './fields';

const KINDS: Record<AnswerDraft['kind'], string> = {
  text: 'Text',
  labels: 'Label',
  fields: 'Fields',
};

function changeFields(change: (fields: FieldDraft[]) => FieldDraft[]): void {
  useAnswerDraft.setState(({ fields }) => ({ fields: change(fields) }));
}

function FieldRow({ field, index }: { field: FieldDraft; index: number }): ReactElement {
  const change = (changes: Partial<FieldDraft>): void =>
    changeFields((fields) => fields.with(index, { ...field, ...changes }));
  return (
    <Flex role="group" aria-label={`Field ${index + 1}`} wrap="wrap" gap="2" align="center">
      <TextField.Root
        aria-label="Name"
        placeholder="Name"
        style={{ flex: '1 1 140px' }}
        maxLength={200}
        autoFocus={index > 0 && field === NEW_FIELD}
        value={field.name}
        onChange={({ target }) => change({ name: target.value })}
      />
      <Select.Root
        value={field.type}
        onValueChange={(type) => change({ type: type as FieldDraft['type'] })}
      >
        <Select.Trigger aria-label="Type" style={{ width: 140 }} />
        <Select.Content>
          {Object.entries(FIELD_TYPES).map(([type, { label }]) => (
            <Select.Item key={type} value={type}>
              {label}
            </Select.Item>
          ))}
        </Select.Content>
      </Select.Root>
      <Flex gap="1" align="center" asChild>
        <Text as="label" size="1">
          <Checkbox
            size="1"
            checked={field.mayBeEmpty}
            onCheckedChange={(checked) => change({ mayBeEmpty: checked === true })}
          />
          Optional
        </Text>
      </Flex>
      <IconButton
        size="1"
        variant="ghost"
        color="gray"
        aria-label="Remove field"
        onClick={() => changeFields((fields) => fields.toSpliced(index, 1))}
      >
        <X size={14} />
      </IconButton>
    </Flex>
  );
}

export function AnswerFormFields(): ReactElement {
  const { kind, labels, fields } = useAnswerDraft();
  return (
    <>
      <SegmentedControl.Root
        aria-label="Kind of answer"
        value={kind}
        onValueChange={(value) => chooseKind(value as AnswerDraft['kind'])}
      >
        {Object.entries(KINDS).map(([value, label]) => (
          <SegmentedControl.Item key={value} value={value}>
            {label}
          </SegmentedControl.Item>
        ))}
      </SegmentedControl.Root>
      {kind === 'labels' && (
        <>
          <Field label="Labels, one to a line">
            <TextArea
              rows={4}
              resize="vertical"
              value={labels}
              onChange={({ target }) => useAnswerDraft.setState({ labels: target.value })}
            />
          </Field>
          <Text size="1" color="gray">
            Each request gets its likeliest label, and a probability. Reasoning first takes far
            longer.
          </Text>
        </>
      )}
      {kind === 'fields' && (
        <Flex direction="column" gap="2">
          {fields.map((field, index) => (
            <FieldRow key={index} field={field} index={index} />
          ))}
          <Flex gap="3" align="center">
            <Button
              size="1"
              variant="soft"
              color="gray"
              onClick={() => changeFields((all) => [...all, NEW_FIELD])}
            >
              <Plus size={14} /> Add field
            </Button>
            <Text size="1" color="gray">
              The model must fill every field that is not optional, if need be with a guess.
            </Text>
          </Flex>
        </Flex>
      )}
    </>
  );
}
