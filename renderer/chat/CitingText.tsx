import { useMemo, useState, type ReactElement } from 'react';
import { isBusy, type Turn } from '../../app/protocol/chat';
import { labelOf, type GivenPassage } from '../../app/protocol/passages';
import { PassageDialog } from '../collections/PassageDialog';
import { CitableContext } from '../markdown/citations';
import { Markdown } from '../markdown/Markdown';

/** `earlier` has the passages of the messages before this one. */
export function CitingText({
  turn,
  earlier,
}: {
  turn: Turn;
  earlier: GivenPassage[];
}): ReactElement {
  const [shown, onShow] = useState<number>();
  const given = useMemo(() => [...earlier, ...turn.passages], [earlier, turn.passages]);
  const citable = useMemo(
    () => ({ labels: new Map(given.map((each) => [each.number, labelOf(each)])), onShow }),
    [given],
  );
  const passage = given.find(({ number }) => number === shown);
  return (
    <div className="answer-text" data-testid="answer-text">
      <CitableContext value={citable}>
        {turn.answer && <Markdown text={turn.answer} streaming={isBusy(turn.status)} />}
      </CitableContext>
      {passage && <PassageDialog passage={passage} onClose={() => onShow(undefined)} />}
    </div>
  );
}
