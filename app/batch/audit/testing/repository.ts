import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Writes the files and commits all that is in the folder. Returns the commit. */
export function commit(folder: string, files: Record<string, string>, date = '2024-01-01') {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const env = {
    ...process.env,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_COMMITTER_DATE: `${date}T12:00:00Z`,
  };
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = (...parameters: string[]) =>
    execFileSync('git', [...author, ...parameters], { cwd: folder, env, encoding: 'utf8' });
  git('-c', 'init.defaultBranch=main', 'init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'Change');
  return git('rev-parse', 'HEAD').trim();
}

/** A cluster's output with these findings for each request, as random weights find nothing real. */
export function findingsOutput(answers: Record<string, object[]>) {
  const lines = Object.entries(answers).map(([custom_id, findings]) => {
    const message = { content: JSON.stringify({ findings }) };
    const body = { choices: [{ finish_reason: 'stop', message }] };
    return JSON.stringify({ custom_id, response: { status_code: 200, body } });
  });
  return lines.join('\n');
}
