import { Button, DropdownMenu, IconButton, Text } from '@radix-ui/themes';
import { Library } from 'lucide-react';
import type { ReactElement } from 'react';
import { addCollection, updateCollection, useCollections } from '../collections/actions';
import { attempt } from '../shared/toasts';

interface CollectionMenuProps {
  value: string | null;
  onChange: (collection: string | null) => void;
}

function Choices({ value, onChange }: CollectionMenuProps): ReactElement {
  const { data: all = [] } = useCollections();
  function choose(name: string): void {
    if (name) updateCollection(name);
    onChange(name || null);
  }
  return (
    <>
      <DropdownMenu.RadioGroup value={value ?? ''} onValueChange={choose}>
        <DropdownMenu.RadioItem value="">No collection</DropdownMenu.RadioItem>
        {all.map(({ name }) => (
          <DropdownMenu.RadioItem key={name} value={name}>
            {name}
          </DropdownMenu.RadioItem>
        ))}
      </DropdownMenu.RadioGroup>
      <DropdownMenu.Separator />
      <DropdownMenu.Item
        onSelect={() => attempt(addCollection().then((name) => name && onChange(name)))}
      >
        Add a folder…
      </DropdownMenu.Item>
    </>
  );
}

export function CollectionMenu(props: CollectionMenuProps): ReactElement {
  const { value } = props;
  return (
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>
        {value === null ? (
          <IconButton
            type="button"
            variant="ghost"
            color="gray"
            aria-label="Choose a collection"
            title="Choose a collection"
          >
            <Library size={16} />
          </IconButton>
        ) : (
          <Button
            type="button"
            className="composer-collection"
            size="1"
            variant="soft"
            radius="full"
            aria-label={`Collection: ${value}`}
          >
            <Library size={14} />
            <Text truncate>{value}</Text>
          </Button>
        )}
      </DropdownMenu.Trigger>
      <DropdownMenu.Content>
        <Choices {...props} />
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
