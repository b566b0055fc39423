import electronLog from 'electron-log/node.js';
import { productName } from '../package.json';
import { logFile } from './folders';

electronLog.transports.console.level = false;
electronLog.transports.file.setAppName(productName);
electronLog.transports.file.resolvePathFn = () => logFile;

export function log(line: string): void {
  electronLog.info(line);
}
