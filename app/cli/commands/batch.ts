import { Option, type Command } from 'commander';
import { folderTemplates } from '../../protocol/batch';
import { EFFORT_NAMES } from '../../protocol/text';
import { parseLabels } from '../batch/answer-form';
import { parseDeadline, parseEncoding, parseHours } from '../batch/options';
import { addJobsCommands } from '../batch/manage';
import { runBatch } from '../batch/run';
import { deviceOption, trunkOption } from '../numerics';
import { integerParser, numberParser, parsePath, parseSize } from '../options';

const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function addBatchCommands(program: Command): void {
  const preset = new Option('--preset <name>', 'a ready template for a folder (default: summary)')
    .choices(Object.keys(folderTemplates))
    .conflicts(['template', 'templateFile']);
  const templateFile = new Option('--template-file <file>', 'read the template from a file')
    .argParser(parsePath)
    .conflicts('template');
  const labels = new Option('--labels <A,B,C>', 'answer with one of these, and its probability')
    .argParser(parseLabels)
    .conflicts('schema');
  const effort = new Option(
    '--effort <level>',
    'reasoning effort (default: low; with --labels, none)',
  );

  program
    .command('batch')
    .description('run many requests together; run it again to continue where it stopped')
    .argument(
      '<input>',
      'a folder, PDF, Word file, table, OpenAI Batch JSONL, or a prompt per line',
      parsePath,
    )
    .requiredOption('--model <name>', 'an installed model')
    .requiredOption(
      '--out <file>',
      "the results: JSONL, or by its name .csv, .xlsx, .md or an audit's .sarif",
      parsePath,
    )
    .option('--memory <size>', 'memory budget, such as 8GB', parseSize)
    .option('--threads <count>', 'compute threads', integerParser(1, 1024))
    .addOption(deviceOption())
    .addOption(trunkOption())
    .option('--template <text>', 'the prompt, with {{field}} for each value')
    .addOption(templateFile)
    .addOption(preset)
    .option('--include <glob>', 'only these files of a folder (repeatable)', collect)
    .option('--exclude <glob>', 'not these files (repeatable)', collect)
    .option('--since <ref>', 'only files that differ from this Git commit, branch or tag')
    .option('--split <characters>', 'split longer files (default: 24000)', integerParser(100))
    .option('--as-source', 'read only text files, and HTML with its markup, as an audit does')
    .option('--encoding <label>', 'of text that is not UTF-8, such as windows-1252', parseEncoding)
    .option('--sheet <name>', "of a workbook (default: the first with the template's columns)")
    .option('--system <text>', 'a system prompt for each templated request')
    .addOption(labels)
    .option('--schema <file>', 'answer in JSON that satisfies this JSON Schema', parsePath)
    .option(
      '--max-tokens <count>',
      'reasoning and answer (default: 1024; findings, 2048)',
      integerParser(1),
    )
    .addOption(effort.choices(EFFORT_NAMES))
    .option('--max-reasoning-tokens <count>', 'then it answers (default: 256)', integerParser(0))
    .option('--temperature <t>', "default: the model's own", numberParser(0, 2))
    .option('--seed <n>', "each request's seed comes from this (default: 0)", integerParser(0))
    .option('--deadline <HH:MM>', 'finish the most requests by then', parseDeadline)
    .option('--hours <HH:MM-HH:MM>', 'run only between these times', parseHours)
    .option('--mains-only', 'wait while the Mac is on battery')
    .option('--name <name>', "the job's name in the app")
    .option('--fresh', 'compute every answer, even one that an earlier job has')
    .option('--trial', 'run only the first three requests')
    .option('--dry-run', 'check the input and print the first prompts and the expected finish')
    .action(runBatch);

  addJobsCommands(program);
}
