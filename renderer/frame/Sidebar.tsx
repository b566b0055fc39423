import {
  Activity,
  HardDrive,
  Library,
  ListChecks,
  MessageSquare,
  PackagePlus,
  Settings,
  type LucideIcon,
} from 'lucide-react';
import type { ReactElement } from 'react';
import type { Screen } from '../../app/protocol/system';
import { returnTo, useRoute } from '../shared/navigation';

interface PlaceProps {
  screen: Screen;
  label: string;
  icon: LucideIcon;
}

function Place({ screen, label, icon: Icon }: PlaceProps): ReactElement {
  const isCurrent = useRoute((route) => route.screen === screen);
  return (
    <button
      type="button"
      className="sidebar-place"
      aria-current={isCurrent ? 'page' : undefined}
      onClick={() => returnTo(screen)}
    >
      <Icon size={20} strokeWidth={1.75} aria-hidden />
      {label}
    </button>
  );
}

export function Sidebar(): ReactElement {
  return (
    <nav className="sidebar" aria-label="Screens">
      <Place screen="chat" label="Chat" icon={MessageSquare} />
      <Place screen="jobs" label="Jobs" icon={ListChecks} />
      <Place screen="drives" label="Models" icon={HardDrive} />
      <Place screen="monitor" label="Monitor" icon={Activity} />
      <Place screen="collections" label="Collections" icon={Library} />
      <div className="sidebar-gap" />
      <Place screen="setup" label="Add model" icon={PackagePlus} />
      <Place screen="settings" label="Settings" icon={Settings} />
    </nav>
  );
}
