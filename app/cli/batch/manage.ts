import { Option, type Command } from 'commander';
import {
  describeCounts,
  describeLeftOut,
  exportFormats,
  formatOfPath,
  type ExportFormat,
} from '../../protocol/batch';
import { integerParser, parsePath } from '../options';
import { printNote, printResult } from '../output';
import { withSession } from '../session';
import { followJob } from './run';

interface ExportOptions {
  format?: ExportFormat;
  clusterModel?: string;
}

interface RetryOptions {
  maxTokens?: number;
}

function list(): Promise<void> {
  return withSession(async ({ client }) => {
    for (const job of await client.call('batch.list')) {
      printResult([job.id, job.state, describeCounts(job), JSON.stringify(job.name)].join('\t'));
    }
  });
}

function start(verb: 'resume' | 'retry', job: string, options: RetryOptions = {}): Promise<void> {
  return withSession(async (session) => {
    const before = (await session.client.call('batch.list')).find(({ id }) => id === job);
    const returnsToCancelled = verb === 'retry' && before?.state === 'cancelled';
    await session.client.call(`batch.${verb}`, { job, ...options });
    printNote(`${describeCounts(await followJob(session, job, returnsToCancelled))}.`);
  });
}

function exportTo(job: string, path: string, options: ExportOptions): Promise<void> {
  return withSession(async ({ client }) => {
    const summary = (await client.call('batch.list')).find(({ id }) => id === job);
    const { format = formatOfPath(path, summary?.isAudit), clusterModel } = options;
    const target = { job, path, format, clusterModel, keepsCopy: true };
    const exported = await client.call('batch.export', target);
    if (exported.leftOut > 0) printNote(describeLeftOut(exported));
    printNote(`Requests written to ${path}: ${exported.requests}.`);
  });
}

function importFrom(job: string, path: string): Promise<void> {
  return withSession(async ({ client }) => {
    const { imported, alreadyDone } = await client.call('batch.import', { job, path });
    printNote(`Results imported: ${imported}. Already in the job: ${alreadyDone}.`);
  });
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command('jobs').description('list and manage batch jobs');
  const onJob = (name: string, description: string): Command =>
    jobs.command(name).description(description).argument('<job>', 'an id from the list');

  jobs.command('list', { isDefault: true }).description('list the jobs').action(list);

  const halts = [
    ['pause', 'stop a job and save its state'],
    ['cancel', 'stop a job and keep its results'],
    ['delete', 'remove a job and its results'],
  ] as const;
  for (const [verb, description] of halts) {
    onJob(verb, description).action((job: string) =>
      withSession(({ client }) => client.call(`batch.${verb}`, { job })),
    );
  }

  onJob('rename', 'give a job another name')
    .argument('<name>', 'the new name')
    .action((job: string, name: string) =>
      withSession(({ client }) => client.call('batch.rename', { job, name })),
    );

  onJob('resume', 'run the rest of a job').action((job: string) => start('resume', job));
  onJob('retry', "run a job's failed requests again")
    .option(
      '--max-tokens <count>',
      'a higher limit, for answers that were cut off',
      integerParser(1),
    )
    .action((job: string, options: RetryOptions) => start('retry', job, options));

  const format = new Option('--format <format>', 'cluster: the unfinished requests, for vLLM');
  onJob(
    'export',
    "write a job's results: JSONL, or by the file's name .csv, .xlsx, .md or an audit's .sarif",
  )
    .argument('<file>', 'the file to write', parsePath)
    .addOption(format.choices(exportFormats))
    .option('--cluster-model <name>', 'the model as the cluster names it')
    .action(exportTo);

  onJob('import', "add a cluster's batch output to a job")
    .argument('<file>', 'OpenAI Batch output JSONL', parsePath)
    .action(importFrom);
}
