import { Button, Spinner } from '@radix-ui/themes';
import { TriangleAlert, Unplug, type LucideIcon } from 'lucide-react';
import type { ReactElement } from 'react';
import { damagedDrives, listFolders } from '../../app/protocol/damage';
import type { ModelInfo } from '../../app/protocol/models';
import { useConnection } from '../shared/client';
import { useModels } from '../shared/models';
import { navigate, useRoute } from '../shared/navigation';

const list = new Intl.ListFormat('en');

function describeMissingDrives(models: ModelInfo[]): string | undefined {
  const affected = models.filter(({ drives }) => drives.some(({ present }) => !present));
  if (affected.length === 0) return undefined;
  const drives = affected.flatMap((model) => model.drives).filter(({ present }) => !present);
  const folders = [...new Set(drives.map(({ folder }) => folder))];
  const missing =
    folders.length === 1
      ? `The drive ${folders[0]} is missing.`
      : `The drives ${list.format(folders)} are missing.`;
  const halted = affected.filter(({ available }) => !available).map(({ name }) => name);
  if (halted.length === 0) return `${missing} Copies on the other drives are used instead.`;
  return `${missing} Plug ${folders.length === 1 ? 'it' : 'them'} in to use ${list.format(halted)}.`;
}

function describeDamage({ name, damage, task }: ModelInfo): string {
  const next = task?.kind === 'repair' ? 'It is being repaired.' : 'It needs repair.';
  return `${name} is damaged on ${listFolders(damagedDrives(damage))}. ${next}`;
}

interface DrivesBannerProps {
  label: string;
  icon: LucideIcon;
  text: string;
  hasLink: boolean;
}

function DrivesBanner({ label, icon: Icon, text, hasLink }: DrivesBannerProps): ReactElement {
  return (
    <section className="banner" aria-label={label}>
      <Icon size={16} aria-hidden />
      <p className="selectable">{text}</p>
      {hasLink && (
        <Button
          size="1"
          variant="soft"
          color="amber"
          highContrast
          onClick={() => navigate({ screen: 'drives' })}
        >
          Show drives
        </Button>
      )}
    </section>
  );
}

/** Faults that matter on every screen. */
export function Banners(): ReactElement {
  const restarting = useConnection(({ status }) => status.state === 'restarting');
  const onDrives = useRoute(({ screen }) => screen === 'drives');
  const models = useModels();
  const missing = describeMissingDrives(models);
  const damaged = models.filter(({ damage }) => damagedDrives(damage).length > 0);
  return (
    <div aria-live="polite">
      {restarting && (
        <section className="banner" aria-label="Engine restart">
          <Spinner />
          <p>The engine stopped unexpectedly, and is being restarted.</p>
        </section>
      )}
      {missing && (
        <DrivesBanner label="Missing drive" icon={Unplug} text={missing} hasLink={!onDrives} />
      )}
      {damaged.length > 0 && !onDrives && (
        <DrivesBanner
          label="Damage"
          icon={TriangleAlert}
          text={damaged.map(describeDamage).join(' ')}
          hasLink
        />
      )}
    </div>
  );
}
