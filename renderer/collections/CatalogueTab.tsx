import { Badge, Button, Card, Flex, Text, TextField } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { Catalogue, CollectionSummary } from '../../app/protocol/collections';
import { useThrottled } from '../jobs/useThrottled';
import { bridge } from '../shared/bridge';
import { formatCount } from '../shared/format';
import { Notice } from '../shared/Notice';
import { attempt } from '../shared/toasts';
import { useQuery } from '../shared/useQuery';

const PAGE_DOCUMENTS = 25;
const FILTER_EVERY_MS = 300;

function DocumentCard({
  folder,
  file,
  entry,
}: Catalogue['documents'][number] & { folder: string }): ReactElement {
  return (
    <Card role="article" aria-label={file}>
      <Flex direction="column" gap="1" className="selectable passage-place">
        <Flex align="center" gap="3">
          <Text size="2" weight="medium" mr="auto">
            {entry?.title ?? file}
          </Text>
          <Button
            size="1"
            variant="soft"
            color="gray"
            onClick={() => attempt(bridge.openDocument(`${folder}/${file}`))}
          >
            Open
          </Button>
        </Flex>
        <Text size="1" color="gray">
          {entry ? file : 'Not studied yet'}
        </Text>
        {entry && (
          <>
            <Text size="2">{entry.summary}</Text>
            <Flex gap="1" wrap="wrap">
              {entry.keywords.map((keyword, at) => (
                <Badge key={at} color="gray" highContrast>
                  {keyword}
                </Badge>
              ))}
            </Flex>
            {entry.questions.map((question, at) => (
              <Text key={at} size="1" color="gray">
                {question}
              </Text>
            ))}
          </>
        )}
      </Flex>
    </Card>
  );
}

export function CatalogueTab({
  collection: { name, folder },
}: {
  collection: CollectionSummary;
}): ReactElement {
  const [typed, setTyped] = useState('');
  const [offset, setOffset] = useState(0);
  const filter = useThrottled(typed, FILTER_EVERY_MS);
  const { data, error } = useQuery(
    'collections.catalogue',
    { name, filter, offset, limit: PAGE_DOCUMENTS },
    { refreshOn: ['collections.changed'] },
  );
  const { count = 0, documents = [] } = data ?? {};
  const end = offset + documents.length;
  return (
    <Flex direction="column" gap="2">
      <Flex align="center" gap="3">
        <TextField.Root
          type="search"
          aria-label="Filter the catalogue"
          placeholder="Filter"
          maxLength={1000}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setOffset(0);
          }}
        />
        <Text size="1" color="gray" ml="auto" className="numeric">
          {documents.length > 0
            ? `${formatCount(offset + 1)}–${formatCount(end)} of ${formatCount(count)}`
            : data && 'No documents'}
        </Text>
        <Button
          size="1"
          variant="soft"
          color="gray"
          disabled={offset === 0}
          onClick={() => setOffset(offset - PAGE_DOCUMENTS)}
        >
          Previous
        </Button>
        <Button
          size="1"
          variant="soft"
          color="gray"
          disabled={end >= count}
          onClick={() => setOffset(offset + PAGE_DOCUMENTS)}
        >
          Next
        </Button>
      </Flex>
      {error && <Notice tone="error">{error}</Notice>}
      {documents.map((document) => (
        <DocumentCard key={document.file} folder={folder} {...document} />
      ))}
    </Flex>
  );
}
