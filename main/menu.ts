import { app, Menu, shell, type MenuItemConstructorOptions as Item } from 'electron';
import type { MenuCommand } from '../app/protocol/shell';
import type { Screen } from '../app/protocol/system';
import { logFile } from './folders';
import { installCommand } from './install-command';
import type { MainWindow } from './window';

const separator: Item = { type: 'separator' };

const macItems: Item[] = [
  { role: 'services' },
  separator,
  { role: 'hide' },
  { role: 'hideOthers' },
  { role: 'unhide' },
  separator,
];

export function installMenu(window: MainWindow): void {
  const command = (label: string, key: string, name: MenuCommand): Item => ({
    label,
    accelerator: `CmdOrCtrl+${key}`,
    click: () => window.show({ type: 'menu', command: name }),
  });
  const place = (label: string, key: string, screen: Screen): Item => ({
    label,
    accelerator: `CmdOrCtrl+${key}`,
    click: () => window.show({ type: 'navigate', route: { screen } }),
  });

  const menus: Item[] = [
    {
      label: 'Tributary',
      submenu: [
        { role: 'about' },
        separator,
        place('Settings…', ',', 'settings'),
        {
          label: 'Install Command Line Tool…',
          enabled: app.isPackaged,
          click: () => void installCommand(),
        },
        separator,
        ...(process.platform === 'darwin' ? macItems : []),
        { role: 'quit' },
      ],
    },
    {
      label: 'File',
      submenu: [
        command('New Chat', 'N', 'new-chat'),
        command('New Job…', 'Shift+N', 'new-job'),
        place('Add Model…', 'Shift+M', 'setup'),
        separator,
        command('Export…', 'Shift+E', 'export'),
        separator,
        { role: 'close' },
      ],
    },
    {
      label: 'Edit',
      submenu: [
        { role: 'undo' },
        { role: 'redo' },
        separator,
        { role: 'cut' },
        { role: 'copy' },
        { role: 'paste' },
        { role: 'selectAll' },
        separator,
        command('Find', 'F', 'find'),
        command('Stop Answer', '.', 'stop'),
      ],
    },
    {
      label: 'View',
      submenu: [
        place('Chat', '1', 'chat'),
        place('Jobs', '2', 'jobs'),
        place('Models', '3', 'drives'),
        place('Monitor', '4', 'monitor'),
        place('Collections', '5', 'collections'),
        separator,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        separator,
        { role: 'togglefullscreen' },
      ],
    },
    { role: 'windowMenu' },
    {
      role: 'help',
      submenu: [{ label: 'Show Logs', click: () => shell.showItemInFolder(logFile) }],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(menus));
}
