import { Button, Dialog, Flex } from '@radix-ui/themes';
import { useState, type ReactElement } from 'react';
import type { JobSummary } from '../../app/protocol/batch';
import { client } from '../shared/client';
import { attempt } from '../shared/toasts';
import { ScheduleFields, withComingDeadline } from './ScheduleFields';

export function ScheduleDialog({
  job,
  onClose,
}: {
  job: JobSummary;
  onClose: () => void;
}): ReactElement {
  const [schedule, setSchedule] = useState(job.schedule);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="520px" aria-describedby={undefined}>
        <Dialog.Title size="4">Schedule</Dialog.Title>
        <ScheduleFields schedule={schedule} onChange={setSchedule} />
        <Flex gap="3" mt="5" justify="end">
          <Button variant="soft" color="gray" onClick={onClose}>
            Cancel
          </Button>
          <Dialog.Close>
            <Button
              onClick={() =>
                attempt(
                  client.call('batch.reschedule', {
                    job: job.id,
                    schedule: withComingDeadline(schedule),
                  }),
                )
              }
            >
              Save
            </Button>
          </Dialog.Close>
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
