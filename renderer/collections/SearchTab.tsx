import { Flex, Text, TextField } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { CollectionSummary } from '../../app/protocol/collections';
import { describePlace, type Passage } from '../../app/protocol/passages';
import { useThrottled } from '../jobs/useThrottled';
import { Notice } from '../shared/Notice';
import { useQuery } from '../shared/useQuery';
import { PassageDialog } from './PassageDialog';

const SEARCH_EVERY_MS = 300;

export function SearchTab({
  collection: { name, folder },
}: {
  collection: CollectionSummary;
}): ReactElement {
  const [typed, setTyped] = useState('');
  const [opened, setOpened] = useState<Passage>();
  const query = useThrottled(typed.trim(), SEARCH_EVERY_MS);
  const { data, error, loading } = useQuery(
    'collections.search',
    { name, query },
    { refreshOn: ['collections.changed'] },
  );
  const found = query ? data : undefined;
  return (
    <Flex direction="column" gap="2">
      <TextField.Root
        type="search"
        aria-label="Search the documents"
        placeholder="A question, or some words"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {error && <Notice tone="error">{error}</Notice>}
      <Text size="1" color="gray" role="status">
        {found &&
          !loading &&
          !found.passages.some(({ fits }) => fits) &&
          'Nothing fits that well. '}
        {found?.notes.join(' ')}
      </Text>
      {found?.passages.map((passage, at) => (
        <button key={at} type="button" className="found-passage" onClick={() => setOpened(passage)}>
          <Text as="div" size="2" weight="medium">
            {describePlace(passage)}
          </Text>
          <Text as="div" size="2" color="gray">
            {passage.text}
          </Text>
        </button>
      ))}
      {opened && (
        <PassageDialog passage={{ ...opened, folder }} onClose={() => setOpened(undefined)} />
      )}
    </Flex>
  );
}
