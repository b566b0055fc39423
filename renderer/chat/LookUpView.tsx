import { Button, Flex, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import type { LookUp } from '../../app/protocol/chat';
import { passageKey } from '../../app/protocol/passages';
import { PassageList } from './PassageList';

interface LookUpViewProps {
  lookUp: LookUp;
  dropped: string[];
  onDropped: (keys: string[]) => void;
  onAskAnyway: () => void;
}

/** What the model will be given with the draft. */
export function LookUpView({
  lookUp,
  dropped,
  onDropped,
  onAskAnyway,
}: LookUpViewProps): ReactElement {
  const passages = lookUp.passages.filter((passage) => !dropped.includes(passageKey(passage)));
  return (
    <div className="composer-look-up">
      {passages.length > 0 && (
        <PassageList
          label="Passages found"
          passages={passages}
          onDrop={(passage) => onDropped([...dropped, passageKey(passage)])}
        />
      )}
      <Flex align="center" gap="2" px="1">
        <Text
          size="1"
          color={lookUp.warning ? 'amber' : 'gray'}
          highContrast={lookUp.warning !== null}
          role="status"
          mr="auto"
        >
          {[lookUp.warning, ...lookUp.notes].join(' ')}
        </Text>
        {dropped.length > 0 && (
          <Button type="button" size="1" variant="soft" color="gray" onClick={() => onDropped([])}>
            Restore dropped
          </Button>
        )}
        {lookUp.warning && (
          <Button type="button" size="1" variant="soft" color="gray" onClick={onAskAnyway}>
            Ask anyway
          </Button>
        )}
      </Flex>
    </div>
  );
}
