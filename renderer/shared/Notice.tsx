import { Callout } from '@radix-ui/themes';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';
import type { DriveWarning } from '../../app/protocol/drives';

const TONES = {
  good: { color: 'green', icon: CircleCheck },
  info: { color: 'gray', icon: Info },
  warning: { color: 'amber', icon: TriangleAlert },
  error: { color: 'red', icon: CircleAlert },
} as const;

interface NoticeProps {
  tone: keyof typeof TONES;
  children: ReactNode;
}

export function Notice({ tone, children }: NoticeProps): ReactElement {
  const { color, icon: Icon } = TONES[tone];
  return (
    <Callout.Root size="1" color={color} highContrast role={tone === 'error' ? 'alert' : 'status'}>
      <Callout.Icon>
        <Icon size={16} aria-hidden />
      </Callout.Icon>
      <Callout.Text className="selectable" style={{ overflowWrap: 'anywhere' }}>
        {children}
      </Callout.Text>
    </Callout.Root>
  );
}

export function Warnings({ warnings }: { warnings: DriveWarning[] }): ReactNode {
  return warnings.map(({ kind, message }) => (
    <Notice key={message} tone={kind === 'read-only' ? 'error' : 'warning'}>
      {message}
    </Notice>
  ));
}
