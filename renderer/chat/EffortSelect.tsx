import { Select } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { ReasoningEffort } from '../../app/protocol/text';

const LABELS: Record<ReasoningEffort, string> = {
  none: 'No reasoning',
  low: 'Low effort',
  medium: 'Medium effort',
  high: 'High effort',
  max: 'Max effort',
};

export function EffortSelect({
  value,
  onChange,
}: {
  value: ReasoningEffort;
  onChange: (effort: ReasoningEffort) => void;
}): ReactElement {
  return (
    <Select.Root
      size="1"
      value={value}
      onValueChange={(effort) => onChange(effort as ReasoningEffort)}
    >
      <Select.Trigger aria-label="Reasoning effort" variant="soft" color="gray" radius="full" />
      <Select.Content position="popper" align="end">
        {Object.entries(LABELS).map(([effort, label]) => (
          <Select.Item key={effort} value={effort}>
            {label}
          </Select.Item>
        ))}
      </Select.Content>
    </Select.Root>
  );
}
