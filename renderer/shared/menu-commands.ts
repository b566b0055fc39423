import { useEffect, useEffectEvent } from 'react';
import type { MenuCommand } from '../../app/protocol/shell';
import type { Screen } from '../../app/protocol/system';
import { returnTo } from './navigation';

/** Where a command goes when the screen in view has no use for it. */
const HOME_SCREENS: Partial<Record<MenuCommand, Screen>> = {
  'new-chat': 'chat',
  'new-job': 'jobs',
  find: 'chat',
};

const handlers = new Map<MenuCommand, () => void>();
let undelivered: MenuCommand | undefined;

/** `fallback` is for when the screen in view does not handle the command. */
export function runMenuCommand(command: MenuCommand, fallback?: () => void): void {
  const handler = handlers.get(command) ?? fallback;
  if (handler) return handler();
  const screen = HOME_SCREENS[command];
  undelivered = screen && command;
  if (screen) returnTo(screen);
}

/** Handles a command of the menu bar while the component is mounted. */
export function useMenuCommand(command: MenuCommand, handler: () => void): void {
  const handle = useEffectEvent(handler);
  useEffect(() => {
    handlers.set(command, () => handle());
    if (undelivered === command) {
      undelivered = undefined;
      handle();
    }
    return () => void handlers.delete(command);
  }, [command]);
}
