import { IconButton } from '@radix-ui/themes';
import { ArrowDown } from 'lucide-react';
import { memo, useEffect, useRef, useState, type ReactElement } from 'react';
import { canContinue, isBusy, type Turn } from '../../app/protocol/chat';
import type { GivenPassage } from '../../app/protocol/passages';
import { AnswerView } from './AnswerView';
import { PromptView } from './PromptView';
import './transcript.css';
import { useFollow } from './useFollow';

/**
 * The last turns are drawn at once, up to about a window's worth of characters. Each turn's margins
 * count as `TURN_LENGTH` of them.
 */
const EAGER_LENGTH = 1500;
const TURN_LENGTH = 300;

interface TranscriptProps {
  turns: Turn[];
  /** A search's match, which is shown instead of the end. */
  wanted: number | undefined;
  open: (turn?: number) => Promise<void>;
}

export function Transcript({ turns, wanted, open }: TranscriptProps): ReactElement {
  const { scroller, following, follow } = useFollow(wanted === undefined);
  const firstEager = firstInView(turns);
  const earlier = earlierPassages(turns);
  const last = turns.at(-1);
  const [lastAtOpening] = useState(last?.id);
  const justSent = last && isBusy(last.status) && last.id !== lastAtOpening ? last.id : undefined;
  useEffect(() => {
    if (justSent !== undefined) follow();
  }, [justSent, follow]);

  return (
    <div className="transcript">
      <div
        ref={scroller}
        className="transcript-scroller"
        role="region"
        aria-label="Messages"
        tabIndex={0}
      >
        <div className="chat-column">
          {turns.map((turn, index) => (
            <TurnView
              // By place, so that the version buttons keep the focus when they change the turn.
              key={index}
              turn={turn}
              earlier={earlier[index]!}
              eager={wanted === undefined && index >= firstEager}
              wanted={turn.id === wanted}
              last={turn === last}
              continuable={canContinue(turn, turns.slice(index + 1))}
              open={open}
            />
          ))}
        </div>
      </div>
      {!following && (
        <IconButton
          className="transcript-to-end"
          aria-label="Go to the end"
          radius="full"
          variant="surface"
          color="gray"
          onClick={follow}
        >
          <ArrowDown size={16} />
        </IconButton>
      )}
    </div>
  );
}

const NONE: GivenPassage[] = [];
/** By a turn's own passages. The same list at every token keeps finished turns from being drawn again. */
const passagesThrough = new WeakMap<GivenPassage[], GivenPassage[]>();

/** For each turn, the passages that the model had been given before it. */
function earlierPassages(turns: Turn[]): GivenPassage[][] {
  let given = NONE;
  return turns.map(({ passages, tooLong }) => {
    const before = given;
    if (passages.length === 0 || tooLong) return before;
    const known = passagesThrough.get(passages);
    given = known?.length === before.length + passages.length ? known : [...before, ...passages];
    passagesThrough.set(passages, given);
    return before;
  });
}

function firstInView(turns: Turn[]): number {
  let length = 0;
  return turns.findLastIndex(
    ({ prompt, answer }) => (length += TURN_LENGTH + prompt.length + answer.length) > EAGER_LENGTH,
  );
}

interface TurnViewProps
  extends
    Pick<TranscriptProps, 'open'>,
    Record<'eager' | 'wanted' | 'last' | 'continuable', boolean> {
  turn: Turn;
  earlier: GivenPassage[];
}

/** A turn is an empty box until it comes near the view, so a long chat opens as fast as a short one. */
const TurnView = memo(function TurnView({
  turn,
  earlier,
  eager,
  wanted,
  last,
  continuable,
  open,
}: TurnViewProps): ReactElement {
  const box = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState(eager || wanted);
  useEffect(() => {
    if (drawn) return;
    const observer = new IntersectionObserver(
      (entries) => setDrawn(entries.some((entry) => entry.isIntersecting)),
      {
        root: box.current!.closest('.transcript-scroller'),
        rootMargin: '50%',
      },
    );
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, [drawn]);
  useEffect(() => {
    if (wanted) box.current!.scrollIntoView();
  }, [wanted]);

  return (
    <div ref={box} className="turn">
      {drawn && (
        <>
          <PromptView turn={turn} last={last} open={open} />
          <AnswerView key={turn.id} turn={turn} earlier={earlier} continuable={continuable} />
        </>
      )}
    </div>
  );
});
