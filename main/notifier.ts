import { app, Menu, Notification } from 'electron';
import type { Notice, Route } from '../app/protocol/system';
import { log } from './log';
import type { MainWindow } from './window';

/** A notification that is collected as garbage no longer reports its click. */
const KEPT_NOTIFICATIONS = 50;
const DOCK_MENU_ITEMS = 5;

/** Tells the user of what happened out of sight: by a notification, or else in the Dock. */
export class Notifier {
  private notifications: Notification[] = [];
  /** Those that macOS refused to show, as it does for every unsigned app. */
  private refused: Notice[] = [];

  constructor(private readonly window: MainWindow) {
    app.on('browser-window-focus', () => app.dock?.setBadge(''));
  }

  /** Electron has macOS ask, once, when anything first touches notifications. */
  askPermission(): void {
    Notification.isSupported();
  }

  notify(notice: Notice): void {
    const { title, body, route } = notice;
    if (this.isInView(route)) return;
    const notification = new Notification({ title, body });
    notification.on('click', () => this.open(notice));
    notification.on('failed', (_event, reason) => {
      log(`A notification could not be shown: ${reason}`);
      this.showInDock(notice);
    });
    notification.show();
    this.notifications = [...this.notifications, notification].slice(-KEPT_NOTIFICATIONS);
  }

  private open({ route }: Notice): void {
    this.window.show(route && { type: 'navigate', route });
  }

  private showInDock(notice: Notice): void {
    const { dock } = app;
    if (!dock) return;
    this.refused = [notice, ...this.refused].slice(0, DOCK_MENU_ITEMS);
    const items = this.refused.map((each) => ({ label: each.title, click: () => this.open(each) }));
    dock.setMenu(Menu.buildFromTemplate(items));
    dock.setBadge(`${Number(dock.getBadge()) + 1}`);
    dock.bounce();
  }

  /** The page keeps its route in its address. */
  private isInView(route: Route | undefined): boolean {
    const { current } = this.window;
    if (!route || !current?.isFocused()) return false;
    const shown = new URLSearchParams(current.webContents.getURL().split('#')[1]);
    return shown.get('screen') === route.screen && (!route.id || shown.get('id') === route.id);
  }
}
