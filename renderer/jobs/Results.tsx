import { Flex, SegmentedControl, Text, TextField } from '@radix-ui/themes';
import { Search } from 'lucide-react';
import { useRef, useState, type ReactElement } from 'react';
import type { JobSummary } from '../../app/protocol/batch';
import { formatQuantity } from '../shared/format';
import { useMenuCommand } from '../shared/menu-commands';
import { useQuery } from '../shared/useQuery';
import { STATES } from './labels';
import { ResultDialog } from './ResultDialog';
import { ResultTable } from './ResultTable';
import { useJobRefresh } from './useJobRefresh';

const FILTERS = ['succeeded', 'failed', 'pending'] as const;

interface MatchesProps {
  job: JobSummary;
  text: string;
  state: (typeof FILTERS)[number] | undefined;
  onOpen: (position: number) => void;
}

function Matches({ job, text, state, onOpen }: MatchesProps): ReactElement {
  const { data: positions, error, reload } = useQuery('batch.search', { job: job.id, text, state });
  useJobRefresh(job.id, 3000, reload);
  return (
    <>
      <Text size="1" color="gray" mx="5" mb="2" role="status">
        {error ??
          (positions ? `${formatQuantity(positions.length, 'request')} found` : 'Searching…')}
      </Text>
      <ResultTable job={job} count={positions?.length ?? 0} positions={positions} onOpen={onOpen} />
    </>
  );
}

export function Results({ job }: { job: JobSummary }): ReactElement {
  const [text, setText] = useState('');
  const [state, setState] = useState<MatchesProps['state']>();
  const [opened, setOpened] = useState<number>();
  const searchBox = useRef<HTMLInputElement>(null);
  useMenuCommand('find', () => searchBox.current?.select());

  return (
    <>
      <Flex gap="3" px="5" py="3" flexShrink="0" wrap="wrap">
        <TextField.Root
          ref={searchBox}
          type="search"
          aria-label="Search results"
          placeholder="Search"
          maxLength={1000}
          value={text}
          onChange={({ target }) => setText(target.value)}
          style={{ flex: '1 1 120px' }}
        >
          <TextField.Slot>
            <Search size={14} />
          </TextField.Slot>
        </TextField.Root>
        <SegmentedControl.Root
          aria-label="Show"
          value={state ?? 'all'}
          onValueChange={(value) => setState(FILTERS.find((filter) => filter === value))}
        >
          <SegmentedControl.Item value="all">All</SegmentedControl.Item>
          {FILTERS.map((filter) => (
            <SegmentedControl.Item key={filter} value={filter}>
              {STATES[filter].label}
            </SegmentedControl.Item>
          ))}
        </SegmentedControl.Root>
      </Flex>
      {text.trim() || state ? (
        <Matches job={job} text={text} state={state} onOpen={setOpened} />
      ) : (
        <ResultTable job={job} count={job.requests} onOpen={setOpened} />
      )}
      {opened !== undefined && (
        <ResultDialog job={job} position={opened} onClose={() => setOpened(undefined)} />
      )}
    </>
  );
}
