import { TextField } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';

const UNITS = { GB: 1e9, 'MB/s': 1e6 };

interface LimitFieldProps {
  label: string;
  unit: keyof typeof UNITS;
  /** In bytes, or bytes a second. Undefined is no limit. */
  limit: number | undefined;
  onChange: (limit: number | undefined) => void;
}

export function LimitField({ label, unit, limit, onChange }: LimitFieldProps): ReactElement {
  // Once the typing is over, it shows the limit that applies, wherever that was set.
  const [typed, setTyped] = useState<string>();
  return (
    <TextField.Root
      type="number"
      min={0}
      step="any"
      size="1"
      placeholder="No limit"
      aria-label={`${label}, in ${unit}`}
      style={{ width: 124 }}
      value={typed ?? (limit === undefined ? '' : limit / UNITS[unit])}
      onChange={({ target: { value, valueAsNumber } }) => {
        setTyped(value);
        onChange(valueAsNumber >= 0 ? Math.round(valueAsNumber * UNITS[unit]) : undefined);
      }}
      onBlur={() => setTyped(undefined)}
    >
      <TextField.Slot side="right">{unit}</TextField.Slot>
    </TextField.Root>
  );
}
