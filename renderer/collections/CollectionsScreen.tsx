import { Button, Flex, Heading, IconButton, Text, Tooltip } from '@radix-ui/themes';
import { Library, Plus } from 'lucide-react';
import type { ReactElement } from 'react';
import type { CollectionSummary } from '../../app/protocol/collections';
import { EmptyState, ErrorState } from '../shared/EmptyState';
import { formatQuantity } from '../shared/format';
import { useRoute } from '../shared/navigation';
import { Page } from '../shared/Page';
import { attempt } from '../shared/toasts';
import { addCollection, showCollection, useCollections } from './actions';
import { CollectionView } from './CollectionView';

function add(): void {
  attempt(addCollection().then((name) => name && showCollection(name)));
}

function CollectionList(props: { all: CollectionSummary[]; selected: string }): ReactElement {
  return (
    <nav className="job-list" aria-label="Collections">
      <div className="title-bar">
        <Heading as="h2" size="3">
          Collections
        </Heading>
        <Tooltip content="Add a folder">
          <IconButton variant="ghost" aria-label="Add a folder" onClick={add}>
            <Plus size={18} />
          </IconButton>
        </Tooltip>
      </div>
      <Flex direction="column" gap="1" p="2" overflowY="auto">
        {props.all.map(({ name, documents, problem }) => (
          <button
            key={name}
            type="button"
            className="job-link"
            aria-current={name === props.selected ? 'page' : undefined}
            onClick={() => showCollection(name)}
          >
            <Text as="div" size="2" weight="medium" truncate>
              {name}
            </Text>
            <Text as="div" size="1" color="gray">
              {formatQuantity(documents, 'document')}
              {problem && ' · needs attention'}
            </Text>
          </button>
        ))}
      </Flex>
    </nav>
  );
}

export function CollectionsScreen(): ReactElement {
  const id = useRoute((route) => route.id);
  const { data: all, error } = useCollections();
  const shown = all?.find(({ name }) => name === id) ?? all?.[0];
  if (all && shown) {
    return (
      <Flex height="100%">
        <CollectionList all={all} selected={shown.name} />
        <CollectionView key={shown.name} collection={shown} />
      </Flex>
    );
  }
  return (
    <Page title="Collections">
      {error && <ErrorState title="The collections could not be read" description={error} />}
      {all && (
        <EmptyState
          icon={Library}
          title="Ask your own documents"
          description="Choose a folder of PDF, Word, Excel or text files. A chat can then answer from them and show its sources. The folder is only read, and nothing leaves this computer."
        >
          <Button onClick={add}>Add a folder</Button>
        </EmptyState>
      )}
    </Page>
  );
}
