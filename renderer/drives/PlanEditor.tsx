import { Card, Flex, Grid, Select, Separator, Skeleton, Text } from '@radix-ui/themes';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import type { StorePlan, WeightSummary } from '../../app/protocol/models';
import { formatByteRate, formatBytes } from '../shared/format';
import type { Query } from '../shared/useQuery';
import type { ArrangementProps } from './arrangement';
import { Figure } from '../shared/Figure';
import { Notice } from '../shared/Notice';
import { PlanPicture } from './PlanPicture';

export function canCarryOut({ data, loading }: Query<StorePlan>): boolean {
  return !loading && data?.shortfallBytes === 0;
}

function describeCopies(copies: number, drives: number): string {
  if (copies === 1) return 'No copies';
  if (copies < 2) return `${Math.round(100 * (copies - 1))}% more space`;
  return copies === drives ? 'A full copy on every drive' : `${copies} copies of everything`;
}

function CopiesChoice({
  arrangement,
  onChange,
  plan,
}: ArrangementProps & { plan: StorePlan }): ReactElement {
  const { copies, drives } = arrangement;
  const choices = [...new Set([1, 1.1, 1.25, 1.5, 2, copies, drives.length])]
    .filter((choice) => choice <= drives.length)
    .sort((a, b) => a - b);
  return (
    <Select.Root
      value={String(copies)}
      onValueChange={(value) => onChange({ drives, copies: Number(value) })}
    >
      <Select.Trigger aria-label="Copies" />
      <Select.Content>
        {choices.map((choice) => (
          <Select.Item key={choice} value={String(choice)}>
            {describeCopies(choice, drives.length)}
            {choice > plan.maxCopies && ' (does not fit)'}
          </Select.Item>
        ))}
      </Select.Content>
    </Select.Root>
  );
}

function Survival({ plan }: { plan: StorePlan }): ReactElement {
  const Icon = plan.survivesLostDrive ? ShieldCheck : ShieldAlert;
  return (
    <>
      <Icon
        size={20}
        color={`var(--${plan.survivesLostDrive ? 'green' : 'gray'}-11)`}
        aria-hidden
      />
      <Flex direction="column" flexGrow="1" flexBasis="0">
        <Text size="2" weight="medium">
          {plan.survivesLostDrive ? 'Survives a lost drive' : 'Does not survive a lost drive'}
        </Text>
        <Text size="1" color="gray">
          {plan.survivesLostDrive
            ? 'Everything is on two drives or more, so answers go on when one is unplugged.'
            : 'That takes twice the space. A little extra lets reads shift off a drive that slows.'}
        </Text>
      </Flex>
    </>
  );
}

/** A plan, with the choices that shape it: each drive's cap, and the copies. */
export function PlanEditor(
  props: ArrangementProps & { query: Query<StorePlan>; weights: WeightSummary },
): ReactElement {
  const { query, weights, ...choices } = props;
  // The fields must outlast an error, since they are how it is put right.
  const [plan, setPlan] = useState(query.data);
  if (query.data && query.data !== plan) setPlan(query.data);
  const error = query.error && <Notice tone="error">{query.error}</Notice>;
  if (!plan) return error || <Skeleton height="240px" />;

  return (
    <Flex direction="column" gap="3">
      {error}
      {plan.shortfallBytes > 0 && (
        <Notice tone="error">
          This does not fit: it needs {formatBytes(plan.shortfallBytes)} more. Add a drive, free
          some space, raise a limit or keep fewer copies.
        </Notice>
      )}
      <PlanPicture plan={plan} weights={weights} {...choices} />
      <Card size="2">
        <Grid columns="3" gap="4">
          <Figure label="Space" value={formatBytes(plan.bytes)} note="At most, once written" />
          <Figure
            label="Peak space"
            value={formatBytes(plan.peakBytes)}
            note="While it is written"
          />
          <Figure
            label="Read speed"
            value={formatByteRate(plan.bytesPerSecond)}
            note="All drives together"
          />
        </Grid>
        <Separator size="4" my="3" />
        <Flex align="center" gap="3">
          <Survival plan={plan} />
          <CopiesChoice plan={plan} {...choices} />
        </Flex>
      </Card>
    </Flex>
  );
}
