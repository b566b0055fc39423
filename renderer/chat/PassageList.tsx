import { X } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import { labelOf, type GivenPassage } from '../../app/protocol/passages';
import { PassageDialog } from '../collections/PassageDialog';
import { Action } from './Action';

const EXCERPT_CHARACTERS = 200;

interface PassageListProps {
  label: string;
  passages: GivenPassage[];
  onDrop?: (passage: GivenPassage) => void;
}

export function PassageList({ label, passages, onDrop }: PassageListProps): ReactElement {
  const [opened, setOpened] = useState<GivenPassage>();
  return (
    <>
      <ul className="passage-list" aria-label={label}>
        {passages.map((passage) => (
          <li key={passage.number}>
            <button type="button" className="passage-line" onClick={() => setOpened(passage)}>
              <b>{labelOf(passage)}</b> {passage.text.slice(0, EXCERPT_CHARACTERS)}
            </button>
            {onDrop && (
              <Action
                label={`Drop passage ${passage.number}`}
                icon={X}
                onClick={() => onDrop(passage)}
              />
            )}
          </li>
        ))}
      </ul>
      {opened && <PassageDialog passage={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
