#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { description, version } from '../../package.json';
import { errorMessage } from '../protocol/messages';
import { requireSupportedSystem } from '../system/platform';
import { addBatchCommands } from './commands/batch';
import { addBenchCommands } from './commands/bench';
import { addCollectionsCommands } from './commands/collections';
import { addDrivesCommands } from './commands/drives';
import { addGenerateCommands } from './commands/generate';
import { addModelsCommands } from './commands/models';
import { addPlanCommand } from './commands/plan';
import { addServeCommand } from './commands/serve';
import { addTokenizeCommands } from './commands/tokenize';
import { handleSignals, interruptExitCode } from './interrupt';
import { clearProgress, endWithNote, handleOutputErrors, printNote } from './output';
import { endSessions } from './session';

function createProgram(): Command {
  const program = new Command('tributary')
    .description(description)
    .version(version)
    .exitOverride()
    .hook('preAction', requireSupportedSystem)
    .configureOutput({ outputError: printNote });
  addModelsCommands(program);
  addDrivesCommands(program);
  addPlanCommand(program);
  addGenerateCommands(program);
  addTokenizeCommands(program);
  addBatchCommands(program);
  addCollectionsCommands(program);
  addServeCommand(program);
  addBenchCommands(program);
  return program;
}

let failure: string | undefined;

function reportFailure(error: unknown): void {
  // Commander has already printed its own errors.
  if (error instanceof CommanderError && !(error instanceof InvalidArgumentError)) {
    process.exitCode = error.exitCode;
    return;
  }
  process.exitCode = 1;
  failure = interruptExitCode() ? 'Interrupted.' : `error: ${errorMessage(error)}`;
  printNote(failure);
}

/** Pipes take their time, and an exit would cut them short. */
async function exitWhenFlushed(): Promise<never> {
  clearProgress();
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', resolve));
  }
  process.exit(interruptExitCode() ?? process.exitCode);
}

handleSignals();
handleOutputErrors(reportFailure);
process.on('uncaughtException', (error) => {
  reportFailure(error);
  process.exit();
});
// Inside the packaged app, Commander would expect Electron's arguments.
await createProgram().parseAsync(process.argv, { from: 'node' }).catch(reportFailure);
await endSessions().catch(reportFailure);
// Scripts look for the cause in the last line.
if (failure) endWithNote(failure);
await exitWhenFlushed();
