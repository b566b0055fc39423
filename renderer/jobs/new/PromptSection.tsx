import { Button, Flex, SegmentedControl, Text, TextArea } from '@radix-ui/themes';
import { useRef, type ReactElement } from 'react';
import { folderTemplates } from '../../../app/protocol/batch';
import { chooseTemplate, useDraft, type Draft } from './draft';
import { Section } from './fields';

const { findings, audit, summary, index } = folderTemplates;
const setTemplate = (template: string): void => useDraft.setState({ template });

export function PromptSection({ input }: { input: NonNullable<Draft['input']> }): ReactElement {
  const template = useDraft((draft) => draft.template);
  const editor = useRef<HTMLTextAreaElement>(null);

  function insert(field: string): void {
    const area = editor.current!;
    area.setRangeText(`{{${field}}}`, area.selectionStart, area.selectionEnd, 'end');
    area.focus();
    setTemplate(area.value);
  }

  return (
    <Section title="Prompt">
      {(input.kind === 'folder' || input.kind === 'document') && (
        <SegmentedControl.Root
          aria-label="Ready templates"
          size="1"
          value={template}
          onValueChange={chooseTemplate}
        >
          {[input.kind === 'folder' ? findings : audit, summary, index].map(({ title, text }) => (
            <SegmentedControl.Item key={title} value={text}>
              {title}
            </SegmentedControl.Item>
          ))}
        </SegmentedControl.Root>
      )}
      <TextArea
        ref={editor}
        aria-label="Template"
        rows={7}
        resize="vertical"
        value={template}
        onChange={({ target }) => setTemplate(target.value)}
      />
      <Flex gap="2" align="center" wrap="wrap">
        <Text size="1" color="gray">
          Insert
        </Text>
        {[...new Set(input.fields)].map((field) => (
          <Button key={field} size="1" variant="soft" color="gray" onClick={() => insert(field)}>
            {`{{${field}}}`}
          </Button>
        ))}
      </Flex>
    </Section>
  );
}
