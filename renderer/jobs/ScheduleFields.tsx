import { Checkbox, Flex, Text, TextField } from '@radix-ui/themes';
import type { ReactElement, ReactNode } from 'react';
import { MORNING, nextClockTime, type Schedule } from '../../app/protocol/batch';

interface ScheduleFieldsProps {
  schedule: Schedule;
  onChange: (schedule: Schedule) => void;
}

interface OptionProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  children?: ReactNode;
}

const NIGHT = { from: '22:00', to: MORNING };

function Option({ label, checked, onChange, children }: OptionProps): ReactElement {
  return (
    <Flex align="center" gap="2" minHeight="32px" wrap="wrap">
      <Text as="label" size="2">
        <Flex as="span" gap="2">
          <Checkbox checked={checked} onCheckedChange={(value) => onChange(value === true)} />
          {label}
        </Flex>
      </Text>
      {children}
    </Flex>
  );
}

function Clock(props: {
  label: string;
  value: string;
  onChange: (clock: string) => void;
}): ReactElement {
  return (
    <TextField.Root
      type="time"
      aria-label={props.label}
      defaultValue={props.value}
      onChange={({ target }) => target.value && props.onChange(target.value)}
    />
  );
}

const deadlineAt = (clock: string): number => nextClockTime(clock, Date.now());

const clockOf = (time: number): string => new Date(time).toTimeString().slice(0, 5);

/** The form shows a deadline as a time of day, so one that has passed means the next such time. */
export function withComingDeadline(schedule: Schedule): Schedule {
  const { deadline } = schedule;
  if (deadline === null || deadline > Date.now()) return schedule;
  return { ...schedule, deadline: deadlineAt(clockOf(deadline)) };
}

export function ScheduleFields({ schedule, onChange }: ScheduleFieldsProps): ReactElement {
  const { deadline, hours, mainsOnly } = schedule;
  const change = (changes: Partial<Schedule>): void => onChange({ ...schedule, ...changes });
  return (
    <Flex direction="column" gap="1">
      <Option
        label="Finish as many as possible by a set time"
        checked={deadline !== null}
        onChange={(on) => change({ deadline: on ? deadlineAt(MORNING) : null })}
      >
        {deadline !== null && (
          <Clock
            label="Deadline"
            value={clockOf(deadline)}
            onChange={(clock) => change({ deadline: deadlineAt(clock) })}
          />
        )}
      </Option>
      <Option
        label="Run only in set hours"
        checked={hours !== null}
        onChange={(on) => change({ hours: on ? NIGHT : null })}
      >
        {hours && (
          <>
            <Clock
              label="From"
              value={hours.from}
              onChange={(from) => change({ hours: { ...hours, from } })}
            />
            <Text size="2">to</Text>
            <Clock
              label="To"
              value={hours.to}
              onChange={(to) => change({ hours: { ...hours, to } })}
            />
          </>
        )}
      </Option>
      <Option
        label="Run only on mains power"
        checked={mainsOnly}
        onChange={(on) => change({ mainsOnly: on })}
      />
    </Flex>
  );
}
