import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../app/testing/folders';

const root = dirname(import.meta.dirname);
const read = (path: string) => readFileSync(join(root, path), 'utf8');

/** Our package's own install steps, around a build that only copies a program. */
function quickRepository() {
  const folder = scratchFolder();
  const { name, version, type, bin, scripts, bundleDependencies } = JSON.parse(
    read('package.json'),
  );
  const [bundled] = bundleDependencies;
  const manifest = {
    ...{ name, version, type, bin, bundleDependencies, files: ['out'] },
    scripts: { prepare: scripts.prepare, setup: `mkdir -p out/main && cp cli.js ${bin[name]}` },
    dependencies: { [bundled]: '*' },
  };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  writeFileSync(
    join(folder, 'cli.js'),
    `#!/usr/bin/env node\nimport '${bundled}';console.log('Hi')`,
  );
  for (const path of ['scripts/unlink-clone.js', `node_modules/${bundled}`]) {
    cpSync(join(root, path), join(folder, path), { recursive: true });
  }
  const commit = 'git init -q && git add -f . && git -c user.name=t -c user.email=t commit -qm t';
  execFileSync('sh', ['-c', commit], { cwd: folder });
  return folder;
}

test('the documented install from a git URL leaves a command that runs', () => {
  const [prefix, cache] = [scratchFolder(), scratchFolder()];
  const [command] = /npm install --global git\+URL[^`]*/.exec(read('docs/cli.md'))!;
  const env = { ...process.env, npm_config_prefix: prefix, npm_config_cache: cache };
  execFileSync('sh', ['-c', command.replace('URL', `file://${quickRepository()}`)], {
    cwd: prefix,
    env: { ...env, npm_config_offline: 'true', npm_config_loglevel: 'error' },
  });
  expect(execFileSync(join(prefix, 'bin/tributary'), { encoding: 'utf8' })).toBe('Hi\n');
});
