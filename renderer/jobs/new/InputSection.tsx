import { Button, Checkbox, Flex, Grid, Text, TextField } from '@radix-ui/themes';
import { FileText, Folder } from 'lucide-react';
import type { ReactElement } from 'react';
import type { SourceKind } from '../../../app/protocol/batch';
import { bridge } from '../../shared/bridge';
import { attempt } from '../../shared/toasts';
import { chooseInput, isAudit, useDraft } from './draft';
import { Field, NumberField, Section } from './fields';
import { ReadingField } from './ReadingField';

const KINDS: Record<SourceKind, string> = {
  folder:
    'A request for each text, PDF, Word, Excel or HTML file. Hidden files and those in .gitignore are left out.',
  document: 'One request, or one for each part of a long document.',
  table: 'A request for each row.',
  lines: 'A request for each line.',
  openai: 'OpenAI Batch requests. The settings below fill in what a request leaves out.',
};
const AUDIT_HINT =
  'Small files share a request. Lock files, licences, dependencies, generated and hidden files, and those in .gitignore are left out.';
const HINT =
  'A folder of documents or code, a PDF or Word file, an Excel, CSV or TSV table, a text file with a prompt on each line, or OpenAI Batch JSONL. You can also drop it here.';

function SplitField(): ReactElement {
  return (
    <NumberField
      label="Split at (characters)"
      min={100}
      step={100}
      value={useDraft((draft) => draft.partCharacters)}
      onChange={(partCharacters) => useDraft.setState({ partCharacters })}
    />
  );
}

function FolderFields(): ReactElement {
  const draft = useDraft();
  const patterns = (
    key: 'include' | 'exclude' | 'since',
    label: string,
    example: string,
  ): ReactElement => (
    <Field label={label}>
      <TextField.Root
        placeholder={example}
        spellCheck={false}
        value={draft[key] ?? ''}
        onChange={({ target }) => useDraft.setState({ [key]: target.value })}
      />
    </Field>
  );
  return (
    <Grid columns="2" gap="3">
      {patterns('include', 'Only these files', '*.py, docs')}
      {patterns('exclude', 'But not these', '*.lock, tests')}
      {patterns('since', 'Only changed since (Git)', 'main, HEAD~2')}
      <SplitField />
      <Flex gridColumn="1 / -1" gap="2" align="center" asChild>
        <Text as="label" size="2">
          <Checkbox
            checked={draft.asSource || isAudit(draft)}
            disabled={isAudit(draft)}
            onCheckedChange={(checked) => useDraft.setState({ asSource: checked === true })}
          />
          Read as source code: only text, and HTML with its markup
        </Text>
      </Flex>
    </Grid>
  );
}

export function InputSection(): ReactElement {
  const input = useDraft((draft) => draft.input);
  const choose = (picker: typeof bridge.pickFolders): void =>
    attempt(picker({ title: "Choose the job's input" }).then(([path]) => chooseInput(path)));
  return (
    <Section title="Input">
      <Flex gap="3">
        <Button variant="soft" onClick={() => choose(bridge.pickFolders)}>
          <Folder size={14} /> Choose folder…
        </Button>
        <Button variant="soft" onClick={() => choose(bridge.pickFiles)}>
          <FileText size={14} /> Choose file…
        </Button>
      </Flex>
      <div>
        <Text as="p" size="2" className="selectable" style={{ overflowWrap: 'anywhere' }}>
          {input?.path}
        </Text>
        <Text as="p" size="1" color="gray">
          {useDraft(isAudit) ? AUDIT_HINT : input ? KINDS[input.kind] : HINT}
        </Text>
      </div>
      {input?.kind === 'folder' && <FolderFields />}
      {input && (input.kind === 'document' ? <SplitField /> : <ReadingField input={input} />)}
    </Section>
  );
}
