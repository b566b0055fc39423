import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseRepository } from '../download/hub-source';
import { scratchFolder } from '../testing/folders';
import { Checkpoint } from './checkpoint';
import { openFolderSource } from './folder-source';

const GGUF = 'Qwen3-30B-A3B-UD-Q4_K_XL-00001-of-00002.gguf';
const mlx = { 'config.json': '{"quantization": {"bits": 4}}', 'model.safetensors': '' };
const card = '---\nbase_model:\n- maker/Model-7B\n---\n';

test.for([
  [`models/${GGUF}`, { [GGUF]: '' }, /in GGUF.* probably Qwen\/Qwen3-30B-A3B\.$/],
  ['models', { [GGUF]: '', 'config.json': '{}' }, /in GGUF.* probably Qwen\/Qwen3-30B-A3B\.$/],
  ['Model-GGUF', { 'README.md': card }, /in GGUF.* install maker\/Model-7B, which/],
  ['blobs/sha256-1f', { 'sha256-1f': 'GGUF\x03' }, /in GGUF.* names as its base model\.$/],
  ['Llama-3.2-1B-Instruct-4bit', mlx, /MLX.* probably meta-llama\/Llama-3.2-1B-Instruct\.$/],
  ['other', { ...mlx, 'README.md': card }, /MLX.* install maker\/Model-7B, which/],
  ['old', { 'weights.npz': '' }, /MLX/],
  ['model/model.safetensors', mlx, /Choose the folder that holds/],
])('%s says what it is, and what to install instead', async ([path, files, message]) => {
  const root = scratchFolder();
  const folder = join(root, path.split('/')[0]);
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const open = async () =>
    Checkpoint.open(await openFolderSource(join(root, path)), new AbortController().signal);
  await expect(open()).rejects.toThrow(message);
});

test('so does the address of a GGUF file on the Hub', () => {
  const address = `https://huggingface.co/someone/Qwen3-30B-A3B-GGUF/blob/main/${GGUF}`;
  expect(() => parseRepository(address)).toThrow(/in GGUF.* probably Qwen\/Qwen3-30B-A3B\.$/);
});
