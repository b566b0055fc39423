import { Card, Flex, Heading, Select, Text, TextField } from '@radix-ui/themes';
import { useState, type ReactElement, type ReactNode } from 'react';
import './settings.css';

export function Group({ title, children }: { title: string; children: ReactNode }): ReactElement {
  return (
    <section aria-label={title}>
      <Heading as="h2" size="2" mb="2" ml="1">
        {title}
      </Heading>
      <Card className="setting-group">{children}</Card>
    </section>
  );
}

interface RowProps {
  label: string;
  help?: string;
}

export function Row(props: RowProps & { problem?: string; children: ReactNode }): ReactElement {
  return (
    <div className="setting-row">
      <div>
        <Text as="p" size="2" weight="medium">
          {props.label}
        </Text>
        <Text as="p" size="1" color="gray" className="selectable">
          {props.help}
        </Text>
        {props.problem && (
          <Text as="p" size="1" color="red" mt="1" role="alert">
            {props.problem}
          </Text>
        )}
      </div>
      <Flex gap="2" flexShrink="0">
        {props.children}
      </Flex>
    </div>
  );
}

interface NumberRowProps extends RowProps {
  value: number;
  min: number;
  max: number;
  /** Without a unit the number is a count, and must be whole. */
  unit?: string;
  onChange: (value: number) => void;
}

/** Takes effect on Enter or on leaving the field, so that a half-typed number never does. */
export function NumberRow(props: NumberRowProps): ReactElement {
  const { label, help, value, min, max, unit, onChange } = props;
  const [draft, setDraft] = useState<string>();
  const [problem, setProblem] = useState<string>();

  function discard(): void {
    setDraft(undefined);
    setProblem(undefined);
  }

  function commit(): void {
    if (draft === undefined) return;
    const typed = draft === '' ? NaN : Number(draft);
    if (typed >= min && typed <= max && (unit || Number.isInteger(typed))) {
      onChange(typed);
      discard();
    } else {
      setProblem(`Enter a ${unit ? '' : 'whole '}number from ${min} to ${max}.`);
    }
  }

  return (
    <Row label={label} help={help} problem={problem}>
      <TextField.Root
        className="setting-number"
        type="number"
        aria-label={label}
        aria-invalid={problem !== undefined}
        {...{ min, max }}
        step={unit ? 'any' : 1}
        value={draft ?? value}
        onChange={({ target }) => setDraft(target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => {
          if (key === 'Enter') commit();
          if (key === 'Escape') discard();
        }}
      >
        {unit && <TextField.Slot side="right">{unit}</TextField.Slot>}
      </TextField.Root>
    </Row>
  );
}

interface ChoiceRowProps<Value> extends RowProps {
  value: Value;
  choices: [value: Value, label: string][];
  onChange: (value: Value) => void;
}

export function ChoiceRow<Value>(props: ChoiceRowProps<Value>): ReactElement {
  const { label, help, value, choices, onChange } = props;
  const chosen = choices.findIndex(([choice]) => choice === value);
  return (
    <Row label={label} help={help}>
      <Select.Root
        value={chosen < 0 ? '' : String(chosen)}
        onValueChange={(index) => onChange(choices[Number(index)]![0])}
      >
        <Select.Trigger aria-label={label} className="setting-choice" placeholder={String(value)} />
        <Select.Content position="popper" align="end">
          {choices.map(([, text], index) => (
            <Select.Item key={index} value={String(index)}>
              {text}
            </Select.Item>
          ))}
        </Select.Content>
      </Select.Root>
    </Row>
  );
}
