import { Select } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { attempt } from '../../shared/toasts';
import { chooseInput, type Draft } from './draft';
import { Field } from './fields';

/** No sheet's name has a star. */
const UNCHOSEN = '*';

const ENCODINGS: [string, string][] = [
  [UNCHOSEN, 'Unicode (UTF-8 or UTF-16)'],
  ['windows-1252', "Western (Windows, and Excel's plain CSV)"],
  ['macintosh', 'Western (Mac OS Roman)'],
  ['windows-1250', 'Central European (Windows)'],
  ['windows-1251', 'Cyrillic (Windows)'],
  ['windows-1253', 'Greek (Windows)'],
  ['windows-1254', 'Turkish (Windows)'],
  ['windows-1255', 'Hebrew (Windows)'],
  ['windows-1256', 'Arabic (Windows)'],
  ['windows-1257', 'Baltic (Windows)'],
  ['windows-1258', 'Vietnamese (Windows)'],
  ['windows-874', 'Thai (Windows)'],
  ['gb18030', 'Simplified Chinese (GBK, GB 18030)'],
  ['big5', 'Traditional Chinese (Big5)'],
  ['shift_jis', 'Japanese (Shift JIS)'],
  ['euc-kr', 'Korean (EUC-KR)'],
];

/** A workbook's sheet, or the encoding of anything else. Either may change the columns. */
export function ReadingField({ input }: { input: NonNullable<Draft['input']> }): ReactElement {
  const { path, sheets } = input;
  const key = sheets ? 'sheet' : 'encoding';
  const choices: [string, string][] = sheets
    ? [
        [UNCHOSEN, "The first with the template's columns"],
        ...sheets.map((name): [string, string] => [name, name]),
      ]
    : ENCODINGS;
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
