// The tests start Electron here. It runs the built app unchanged, after putting recorders in place
// of what would leave the app: pickers, the browser, Finder, notifications and the Dock.
import electron from 'electron';

const { app, BaseWindow, dialog, Notification, powerSaveBlocker, shell } = electron;

const desktop = {
  picks: [],
  links: [],
  revealed: [],
  opened: [],
  notifications: [],
  dock: [],
  blockers: [],
  dockIcon: { badge: '', bounces: 0 },
  askedToNotify: false,
};

dialog.showOpenDialog = async (_window, { defaultPath }) => {
  desktop.pickerFolder = defaultPath;
  const filePaths = desktop.picks.shift() ?? [];
  return { canceled: filePaths.length === 0, filePaths };
};
dialog.showSaveDialog = async () => {
  const [filePath = ''] = desktop.picks.shift() ?? [];
  return { canceled: filePath === '', filePath };
};
shell.openExternal = async (url) => void desktop.links.push(url);
shell.openPath = async (path) => (desktop.opened.push(path), '');
shell.showItemInFolder = (path) => desktop.revealed.push(path);
Notification.isSupported = () => (desktop.askedToNotify = true);
Notification.prototype.show = function () {
  desktop.notifications.push(this);
};
Object.defineProperty(app, 'dock', {
  value: {
    setIcon() {},
    setMenu: (menu) => (desktop.dockMenu = menu),
    getBadge: () => desktop.dockIcon.badge,
    setBadge: (text) => (desktop.dockIcon.badge = text),
    bounce: () => desktop.dockIcon.bounces++,
  },
});
BaseWindow.prototype.setProgressBar = (progress) => desktop.dock.push(progress);
const startBlocker = powerSaveBlocker.start.bind(powerSaveBlocker);
powerSaveBlocker.start = (type) => {
  desktop.blockers.push(startBlocker(type));
  return desktop.blockers.at(-1);
};

process.on('message', async ({ id, source, argument }) => {
  try {
    const value = await (0, eval)(source)({ ...electron, desktop }, argument);
    process.send({ id, value });
  } catch (error) {
    process.send({ id, error: String(error) });
  }
});

await import('../../out/main/main.js');
