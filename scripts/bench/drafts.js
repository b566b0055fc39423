// Decoding speed with drafts, against none or against another build, in alternating runs.
// Usage: node scripts/bench/drafts.js --model NAME [--memory 1GB] [--rounds 3] [--only prose]
//   [--against OTHER/out/main/cli.js --against-home ITS_DATA_FOLDER]
// Choose a budget well below the model's size, so that its weights are streamed.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

/** About 1,300 tokens, from a release so that it never changes. */
const FILE = execFileSync('git', ['show', 'e33edcb:app/engine/sampling.ts']).toString();
const CHANGES = 'replace `= 48` with `= 40`, `= 64` with `= 32`, and `sha256` with `sha512`';

const TASKS = {
  rewrite: {
    chat: `\`\`\`ts\n${FILE}\`\`\`\n\nCopy this file exactly, with all its comments, but ${CHANGES}.`,
    maxTokens: 1500,
  },
  prose: { chat: 'Write a story about a lighthouse keeper who finds a letter.', maxTokens: 160 },
};

const { values } = parseArgs({
  options: {
    model: { type: 'string' },
    memory: { type: 'string', default: '1GB' },
    rounds: { type: 'string', default: '3' },
    only: { type: 'string' },
    against: { type: 'string' },
    'against-home': { type: 'string' },
  },
});
if (!values.model) throw new Error('Name an installed model with --model.');

const ours = { program: fileURLToPath(new URL('../../out/main/cli.js', import.meta.url)), env: {} };
const tuning = JSON.parse(process.env.TRIBUTARY_TUNING ?? '{}');
const other = values.against
  ? { program: values.against, env: { TRIBUTARY_HOME: values['against-home'] } }
  : { ...ours, env: { TRIBUTARY_TUNING: JSON.stringify({ ...tuning, drafts: false }) } };

function generate({ program, env }, { chat, maxTokens }) {
  const options = ['--model', values.model, '--memory', values.memory, '--temperature', '0'];
  const output = execFileSync(
    process.execPath,
    [program, 'generate', ...options, '--chat', chat, '--max-tokens', `${maxTokens}`, '--json'],
    { env: { ...process.env, ...env } },
  );
  return JSON.parse(output);
}

function describe({ stats: { tokensPerSecond, acceptedDrafts, draftedTokens } }) {
  return `${tokensPerSecond.toFixed(2)} a second (${acceptedDrafts} of ${draftedTokens} drafts kept)`;
}

for (const [name, task] of Object.entries(TASKS)) {
  if (values.only && values.only !== name) continue;
  const ratios = [];
  for (let round = 0; round < Number(values.rounds); round++) {
    const [before, after] = [other, ours].map((build) => generate(build, task));
    if (before.ids.join() !== after.ids.join()) throw new Error(`Drafts changed the ${name}.`);
    ratios.push(after.stats.tokensPerSecond / before.stats.tokensPerSecond);
    console.log(`${name}: ${after.ids.length} tokens, ${describe(after)} to ${describe(before)}`);
  }
  const median = ratios.sort((a, b) => a - b)[Math.floor((ratios.length - 1) / 2)];
  console.log(`${name}: ${median.toFixed(2)} times as fast (median)`);
}
