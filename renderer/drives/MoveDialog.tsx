import { Button, Dialog, Flex } from '@radix-ui/themes';
import { useState, type ReactElement, type ReactNode } from 'react';
import type { DriveInfo, ModelInfo } from '../../app/protocol/models';
import { client } from '../shared/client';
import { folderName } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import {
  foldersOf,
  hasUsableCount,
  isMeasured,
  withFolders,
  type Arrangement,
  type ArrangementProps,
} from './arrangement';
import { DrivePicker } from './DrivePicker';
import { Notice } from '../shared/Notice';
import { canCarryOut, PlanEditor } from './PlanEditor';
import { releasedBytes } from './PlanPicture';
import { SpeedTest } from './SpeedTest';
import { useAction } from '../shared/useAction';

export type Move = { kind: 'change' } | { kind: 'replace' | 'retire'; drive: DriveInfo };

const DESCRIPTIONS = {
  drives: 'Tick the drives that the model should be on.',
  measure: 'The drives are read alone and then together.',
  plan: 'The model moves in the background, layer by layer. Chats and jobs wait until it is done.',
};

function titleOf(move: Move): string {
  if (move.kind === 'change') return 'Change drives and copies';
  return `${move.kind === 'retire' ? 'Retire' : 'Replace'} ${folderName(move.drive.folder)}`;
}

function startingArrangement({ drives, copies }: ModelInfo, move: Move): Arrangement {
  const staying = drives.filter(
    ({ id, present, retiring }) =>
      present && !retiring && !('drive' in move && move.drive.id === id),
  );
  return withFolders(
    { drives: staying.map(({ folder, bytesPerSecond }) => ({ folder, bytesPerSecond })), copies },
    staying.map(({ folder }) => folder),
  );
}

function Buttons({ onBack, children }: { onBack?: () => void; children: ReactNode }): ReactElement {
  return (
    <Flex gap="3" mt="2" justify="end">
      {onBack && (
        <Button variant="soft" color="gray" mr="auto" onClick={onBack}>
          Back
        </Button>
      )}
      <Dialog.Close>
        <Button variant="soft" color="gray">
          Cancel
        </Button>
      </Dialog.Close>
      {children}
    </Flex>
  );
}

function MovePlan(
  props: ArrangementProps & { model: ModelInfo; onBack: () => void; onStarted: () => void },
): ReactElement {
  const { model, arrangement, onChange } = props;
  const request = { name: model.name, ...arrangement };
  const plan = useQuery('models.planMove', request);
  const move = useAction(() => client.call('models.move', request).then(props.onStarted));
  const leaving = model.drives.filter(({ folder }) => !foldersOf(arrangement).includes(folder));
  return (
    <>
      <PlanEditor query={plan} weights={model.weights} {...{ arrangement, onChange }} />
      {leaving.map(({ id, folder, present }) => (
        <Notice key={id} tone={present ? 'info' : 'warning'}>
          {present
            ? `${folder} will be emptied of this model. Keep it plugged in until the move is done.`
            : `${folder} is missing and will be given up. What no other drive holds is fetched again.`}
        </Notice>
      ))}
      {move.error && <Notice tone="error">{move.error}</Notice>}
      <Buttons onBack={props.onBack}>
        <Button disabled={!canCarryOut(plan)} loading={move.pending} onClick={move.run}>
          Start moving
        </Button>
      </Buttons>
    </>
  );
}

/** Adding, replacing and retiring a drive are all one thing: a new list of drives. */
export function MoveDialog(props: {
  model: ModelInfo;
  move: Move;
  onClose: () => void;
}): ReactElement {
  const { model, move, onClose } = props;
  const [step, setStep] = useState<keyof typeof DESCRIPTIONS>(
    move.kind === 'retire' ? 'plan' : 'drives',
  );
  const [arrangement, onChange] = useState(() => startingArrangement(model, move));
  const choices = { arrangement, onChange };
  const onBack = (): void => setStep('drives');
  const measured = isMeasured(arrangement);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="760px">
        <Dialog.Title size="4" mb="1">
          {titleOf(move)}
        </Dialog.Title>
        <Dialog.Description size="2" color="gray" mb="4">
          {DESCRIPTIONS[step]}
        </Dialog.Description>
        <Flex direction="column" gap="3">
          {step === 'drives' && <DrivePicker {...choices} />}
          {step === 'measure' && (
            <SpeedTest {...choices} modelBytes={releasedBytes(model.weights)} />
          )}
          {step === 'plan' ? (
            <MovePlan {...choices} model={model} onBack={onBack} onStarted={onClose} />
          ) : (
            <Buttons onBack={step === 'measure' ? onBack : undefined}>
              <Button
                disabled={step === 'drives' ? !hasUsableCount(arrangement) : !measured}
                onClick={() => setStep(measured ? 'plan' : 'measure')}
              >
                Continue
              </Button>
            </Buttons>
          )}
        </Flex>
      </Dialog.Content>
    </Dialog.Root>
  );
}
