import { Badge } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { listedLines, type Listing } from '../../app/protocol/batch';
import { formatCount } from '../shared/format';
import { STATES } from './labels';

export function StateBadge({ state }: { state: keyof typeof STATES }): ReactElement {
  return (
    <Badge color={STATES[state].color} highContrast>
      {STATES[state].label}
    </Badge>
  );
}

/** Text exactly as it is, under a title that opens and closes it. */
export function Folded(props: { title: string; text: string; open?: boolean }): ReactElement {
  return (
    <details className="job-folded" open={props.open}>
      <summary>{props.title}</summary>
      <pre className="selectable" tabIndex={0}>
        {props.text}
      </pre>
    </details>
  );
}

export function Skipped({ listing }: { listing?: Listing }): ReactElement | undefined {
  if (!listing?.count) return undefined;
  const title = `${formatCount(listing.count)} skipped`;
  return <Folded title={title} text={listedLines(listing).join('\n')} />;
}
