import type { MenuCommand, ShellEvent } from '../../app/protocol/shell';
import { stopCurrentAnswer } from '../chat/actions';
import { bridge } from '../shared/bridge';
import { updateConnection } from '../shared/client';
import { runMenuCommand } from '../shared/menu-commands';
import { useModelList } from '../shared/models';
import { hasNavigated, navigate, returnTo } from '../shared/navigation';
import { attempt } from '../shared/toasts';

const FALLBACKS: Partial<Record<MenuCommand, () => void>> = {
  stop: () => attempt(stopCurrentAnswer()),
};

function handle({ source, data: event, ports }: MessageEvent<ShellEvent>): void {
  if (source !== window) return;
  switch (event.type) {
    case 'engine':
      return updateConnection(event.status, ports[0]);
    case 'menu':
      return runMenuCommand(event.command, FALLBACKS[event.command]);
    case 'navigate':
      return event.route.id ? navigate(event.route) : returnTo(event.route.screen);
  }
}

export function listenToShell(): void {
  window.addEventListener('message', handle);
  useModelList.subscribe((models = []) => {
    if (hasNavigated()) return;
    const hasModel = models.some(({ status }) => status !== 'installing');
    navigate({ screen: hasModel ? 'chat' : 'setup' });
  });
  attempt(bridge.attach());
}
