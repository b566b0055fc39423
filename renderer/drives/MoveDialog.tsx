import { Button, Dialog, Flex } from '@radix-ui/themes';
import { useState, type ReactElement, type ReactNode } from 'react';
import { releasedBytes, type DriveInfo, type ModelInfo } from '../../app/protocol/models';
import { client } from '../shared/client';
import { driveLabel } from '../shared/format';
import { useQuery } from '../shared/useQuery';
import {
  hasUsableCount,
  isMeasured,
  withFolders,
  type Arrangement,
  type ArrangementProps,
} from './arrangement';
import { DrivePicker } from './DrivePicker';
import { Notice } from '../shared/Notice';
import { canCarryOut, PlanEditor } from './PlanEditor';
import { SpeedTest } from './SpeedTest';
import { useAction } from '../shared/useAction';

export type Move = { kind: 'change' } | { kind: 'replace' | 'retire'; drive: DriveInfo };

const DESCRIPTIONS = {
  drives: 'Tick the drives that the model should be on.',
  measure: 'The drives are read alone and then together.',
  plan: 'The model moves in the background, layer by layer. Chats and jobs go first.',
};

function titleOf(move: Move, { drives }: ModelInfo): string {
  if (move.kind === 'change') return 'Change drives and copies';
  return `${move.kind === 'retire' ? 'Retire' : 'Replace'} ${driveLabel(move.drive.folder, drives)}`;
}

function startingArrangement({ drives, copies }: ModelInfo, move: Move): Arrangement {
  const staying = drives.filter(
    ({ id, present, retiring }) =>
      present && !retiring && !('drive' in move && move.drive.id === id),
  );
  return withFolders(
    {
      drives: staying.map(({ folder, bytesPerSecond, capBytes }) => ({
        folder,
        bytesPerSecond,
        capBytes,
      })),
      copies,
    },
    staying.map(({ folder }) => folder),
  );
}

/** What the dialog shows is what applies, so a drive with no cap in it has none. */
function asShown({ drives, copies }: Arrangement, missing: string[]): Arrangement {
  const choices = drives.map((drive) => ({
    ...drive,
    capBytes: drive.capBytes ?? null,
    replacesMissing: missing.includes(drive.folder),
  }));
  return { drives: choices, copies };
}

function LeavingNotice({
  drive,
  isGivenUp,
}: {
  drive: DriveInfo;
  isGivenUp: boolean;
}): ReactElement {
  const { folder, present } = drive;
  if (present) {
    return (
      <Notice tone="info">
        {folder} will be emptied of this model. Keep it plugged in until the move is done.
      </Notice>
    );
  }
  return (
    <Notice tone="warning">
      {isGivenUp
        ? `The missing drive at ${folder} will be given up, and its files stay on it. What no other drive holds is fetched again.`
        : `${folder} was unplugged while it was being emptied. The move waits for it, unless you retire it again.`}
    </Notice>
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

interface MovePlanProps extends ArrangementProps {
  model: ModelInfo;
  /** The drive that is being replaced or retired. */
  unwanted?: DriveInfo;
  /** The folders of the drives that were missing from the start, which only the user can have ticked. */
  missing: string[];
  onBack: () => void;
  onStarted: () => void;
}

function MovePlan(props: MovePlanProps): ReactElement {
  const { model, unwanted, arrangement, onChange } = props;
  const request = { name: model.name, ...asShown(arrangement, props.missing) };
  const plan = useQuery('models.planMove', request);
  const giveUp = unwanted && [unwanted.folder];
  const move = useAction(() =>
    client.call('models.move', { ...request, giveUp }).then(props.onStarted),
  );
  const planned = (plan.data ?? arrangement).drives.map(({ folder }) => folder);
  const leaving = model.drives.filter(
    ({ folder, present }) => !present || !planned.includes(folder),
  );
  return (
    <>
      <PlanEditor query={plan} weights={model.weights} {...{ arrangement, onChange }} />
      {leaving.map((drive) => (
        <LeavingNotice
          key={drive.id}
          drive={drive}
          isGivenUp={!drive.retiring || drive.givenUp || drive.id === unwanted?.id}
        />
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
  const [missing] = useState(model.drives.filter((d) => !d.present).map((d) => d.folder));
  const choices = { arrangement, onChange };
  const onBack = (): void => setStep('drives');
  const measured = isMeasured(arrangement);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Content maxWidth="760px">
        <Dialog.Title size="4" mb="1">
          {titleOf(move, model)}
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
            <MovePlan
              {...choices}
              {...{ model, missing, onBack }}
              unwanted={'drive' in move ? move.drive : undefined}
              onStarted={onClose}
            />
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
