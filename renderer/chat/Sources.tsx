import { Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { isBusy, type Turn } from '../../app/protocol/chat';
import { sourcesOf, type GivenPassage } from '../../app/protocol/passages';
import { PassageList } from './PassageList';

export function Sources({
  turn,
  earlier,
}: {
  turn: Turn;
  earlier: GivenPassage[];
}): ReactElement | undefined {
  if (!turn.answer || isBusy(turn.status)) return undefined;
  const { title, passages } = sourcesOf(turn.answer, turn.passages, earlier);
  if (passages.length === 0) return undefined;
  return (
    <div>
      <Text as="div" size="1" color="gray" weight="medium">
        {title}
      </Text>
      <PassageList label="Sources" passages={passages} />
    </div>
  );
}
