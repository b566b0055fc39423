// Times the validation and planning of a release's index and headers on four folders.
// Usage: node scripts/bench/release-plan.js RELEASE_FOLDER [3.1]
// With 3.1, Kimi K3's files get the indexers of K3.1 Pro.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import prettyBytes from 'pretty-bytes';
import {
  writeDeepSeekStandIn,
  writeKimi31StandIn,
  writeReleaseStandIn,
} from '../../app/checkpoint/testing/release.js';
import { measureCli } from './measured-cli.js';

const [release, version] = process.argv.slice(2);
if (!release) throw new Error("Name the folder with the release's config, index and headers.");

const root = mkdtempSync(join(tmpdir(), 'tributary-bench-'));
try {
  const [checkpoint, ...drives] = ['checkpoint', 1, 2, 3, 4].map((name) => join(root, `${name}`));
  for (const folder of [checkpoint, ...drives]) mkdirSync(folder);
  const config = JSON.parse(readFileSync(join(release, 'config.json'), 'utf8'));
  const writeKimi = version === '3.1' ? writeKimi31StandIn : writeReleaseStandIn;
  const write = config.model_type === 'deepseek_v4' ? writeDeepSeekStandIn : writeKimi;
  write(release, checkpoint);
  // With the speeds given, the drives are not measured, which is a step of its own.
  const args = ['13.6GB', '7.1GB', '7.1GB', '5.7GB'].flatMap((speed, n) => [
    ...['--drive', drives[n]],
    ...['--speed', speed],
  ]);
  const run = measureCli(['install', checkpoint, '--dry-run', ...args], join(root, 'home'));
  console.log(
    `${run.stdout}${run.seconds.toFixed(1)} s, ${prettyBytes(run.peakBytes)} at the peak`,
  );
} finally {
  rmSync(root, { recursive: true });
}
