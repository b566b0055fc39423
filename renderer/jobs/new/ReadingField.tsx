import { Select } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { ENCODINGS } from '../../shared/encodings';
import { attempt } from '../../shared/toasts';
import { chooseInput, type Draft } from './draft';
import { Field } from './fields';

/** No sheet's name has a star. */
const UNCHOSEN = '*';

/** A workbook's sheet, or the encoding of anything else. Either may change the columns. */
export function ReadingField({ input }: { input: NonNullable<Draft['input']> }): ReactElement {
  const { path, sheets } = input;
  const key = sheets ? 'sheet' : 'encoding';
  const choices: [string, string][] = sheets
    ? [
        [UNCHOSEN, "The first with the template's columns"],
        ...sheets.map((name): [string, string] => [name, name]),
      ]
    : [[UNCHOSEN, 'Unicode (UTF-8 or UTF-16)'], ...ENCODINGS];
  const choose = (value: string): void =>
    attempt(chooseInput(path, { [key]: value === UNCHOSEN ? undefined : value }));
  return (
    <Field label={sheets ? 'Sheet' : 'Text encoding'}>
      <Select.Root value={input[key] ?? UNCHOSEN} onValueChange={choose}>
        <Select.Trigger />
        <Select.Content>
          {choices.map(([value, label]) => (
            <Select.Item key={value} value={value}>
              {label}
            </Select.Item>
          ))}
        </Select.Content>
      </Select.Root>
    </Field>
  );
}
