import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { range, sum } from '../base/numbers';
import { drafterConfig, kimiConfig, SLICE_CONFIG, SLICE_DRAFTER_CONFIG } from '../synthetic/config';
import { scratchFolder, tinyCheckpoint, tinyDrafter } from '../testing/folders';
import { Checkpoint } from './checkpoint';
import { parseConfig } from './config';
import { DrafterCheckpoint, takesDrafter } from './drafter';
import { findMisfit, parseDrafterConfig } from './drafter-config';
import { openFolderSource } from './folder-source';
import { copyCheckpoint, editJson } from './testing/checkpoints';

const { signal } = new AbortController();

async function openFor(folder: string, architecture) {
  const target = { name: 'it', architecture };
  return DrafterCheckpoint.open(await openFolderSource(folder), signal, target);
}

/** The release's tensors as published, in a sparse file. Returns its folder. */
function releaseStandIn(edit = (shapes) => shapes) {
  const [D, V, F] = [7168, 163_840, 14_336];
  const layer = {
    'input_layernorm.weight': [D],
    'post_attention_layernorm.weight': [D],
    'self_attn.q_proj.weight': [6144, D],
    'self_attn.k_proj.weight': [1024, D],
    'self_attn.v_proj.weight': [1024, D],
    'self_attn.q_norm.weight': [64],
    'self_attn.k_norm.weight': [64],
    'self_attn.o_proj.weight': [D, 6144],
    'mlp.gate_proj.weight': [F, D],
    'mlp.up_proj.weight': [F, D],
    'mlp.down_proj.weight': [D, F],
  };
  const shapes = edit({
    'embed_tokens.weight': [V, D],
    'lm_head.weight': [V, D],
    'fc.weight': [D, 5 * D],
    'hidden_norm.weight': [D],
    'norm.weight': [D],
    'markov_head.markov_w1.weight': [V, 256],
    'markov_head.markov_w2.weight': [V, 256],
    'confidence_head.proj.weight': [1, D + 256],
    'confidence_head.proj.bias': [1],
    ...Object.fromEntries(
      range(5).flatMap((n) => Object.entries(layer).map(([k, v]) => [`layers.${n}.${k}`, v])),
    ),
  });
  let end = 0;
  const entries = Object.keys(shapes)
    .sort()
    .map((name) => {
      const data_offsets = [end, (end += shapes[name].reduce((a, b) => a * b, 2))];
      return [name, { dtype: 'BF16', shape: shapes[name], data_offsets }];
    });
  const json = JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) });
  const header = Buffer.from(json.padEnd(8 * Math.ceil(json.length / 8)));
  const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
  const folder = scratchFolder();
  writeFileSync(join(folder, 'model.safetensors'), Buffer.concat([length, header]));
  truncateSync(join(folder, 'model.safetensors'), 8 + header.length + end);
  writeFileSync(join(folder, 'config.json'), JSON.stringify(drafterConfig()));
  return folder;
}

const k3 = parseConfig(kimiConfig({})).architecture;

test("the release's tensor list validates, and its copies of the model's are left out", async () => {
  const drafter = await openFor(releaseStandIn(), k3);
  expect(drafter.fileBytes).toBe(9_489_807_826);
  expect(drafter.header.tensors.size).toBe(64);
  expect(sum(drafter.blobBytes) / 4_792_180_482).toBeCloseTo(1, 6);
});

test.each([
  [{ 'norm.weight': undefined }, 'norm.weight is missing'],
  [{ 'fc.weight': [7168, 7168] }, 'fc.weight'],
  [{ 'd2t.weight': [8] }, 'no use for: d2t.weight'],
])('tensors in another layout are refused by name: %j', async (changes, message) => {
  const folder = releaseStandIn((shapes) => JSON.parse(JSON.stringify({ ...shapes, ...changes })));
  await expect(openFor(folder, k3)).rejects.toThrow(message);
});

test.each([
  ['speculators_model_type', undefined],
  ['markov_head_type', 'gated'],
  ['sample_from_anchor', false],
  ['enable_confidence_head', false],
  ['confidence_head_with_markov', false],
  ['sliding_window_non_causal', true],
  ['draft_vocab_size', 256],
  ['mask_token_id', 512],
  ['aux_hidden_state_layer_ids', [3, 9]],
  ['transformer_layer_config.hidden_size', 256],
  ['transformer_layer_config.model_type', 'llama'],
  ['transformer_layer_config.hidden_act', 'gelu'],
  ['transformer_layer_config.attention_bias', true],
  ['transformer_layer_config.num_key_value_heads', 4],
  ['transformer_layer_config.layer_types.1', 'full_attention'],
  ['transformer_layer_config.rope_parameters.rope_type', 'yarn'],
])('%s of %j is refused by field', async (field, value) => {
  const folder = copyCheckpoint(tinyDrafter);
  const path = field.split('.');
  editJson(join(folder, 'config.json'), (json) => {
    path.slice(0, -1).reduce((at, key) => at[key], json)[path.at(-1)!] = value;
  });
  const { config } = await Checkpoint.open(await openFolderSource(tinyCheckpoint), signal);
  await expect(openFor(folder, config.architecture)).rejects.toThrow(
    `${field} is ${JSON.stringify(value) ?? 'missing'}`,
  );
});

test("Kimi K3.1 has K3's shapes but other weights, so it takes no drafter", () => {
  const takes = (modelType) => takesDrafter({ family: 'kimi-k3', modelType });
  expect(['kimi_k3', 'kimi_k31'].map(takes)).toEqual([true, false]);
});

test("the slice's drafter fits the slice, and the release's does not", () => {
  const slice = parseConfig(SLICE_CONFIG).architecture;
  expect(findMisfit(parseDrafterConfig(SLICE_DRAFTER_CONFIG), slice)).toBeUndefined();
  expect(findMisfit(parseDrafterConfig(drafterConfig()), slice)?.message).toMatch(/vocab_size/);
});
