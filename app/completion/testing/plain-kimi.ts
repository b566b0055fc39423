import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../base/numbers';
import { floatsOf, mxfp4Of, readTensors } from '../../synthetic/testing/safetensors';
import { add, blend, dot, scale, sigmoid, softmax, split, times, type Vector } from './vectors';

const unit = (a: Vector) => scale(a, 1 / Math.sqrt(dot(a, a) + 1e-6));

/**
 * K3's formulas a token at a time in float64, sharing no code with the install or the engine.
 * It is the reference for shapes that Moonshot's model has not been run on.
 */
export class PlainKimi {
  private readonly config;
  private readonly tensors;
  private readonly decoded = new Map<string, Vector[]>();
  private readonly states = {};

  constructor(folder: string) {
    this.config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8')).text_config;
    const shards = readdirSync(folder).filter((file) => file.endsWith('.safetensors'));
    this.tensors = Object.assign({}, ...shards.map((file) => readTensors(join(folder, file))));
  }

  logitsAfter(token: number): Vector {
    const { config } = this;
    const blocks: Vector[] = [];
    let sum = this.rows('model.embed_tokens.weight')[token];
    for (const layer of range(config.num_hidden_layers)) {
      const at = `model.layers.${layer}.`;
      let x = this.rms(
        this.mix(`${at}self_attention_res`, [...blocks, sum]),
        `${at}input_layernorm`,
      );
      if (layer % config.attn_res_block_size === 0) {
        blocks.push(sum);
        sum = scale(sum, 0);
      }
      const isKda = config.linear_attn_config.kda_layers.includes(layer + 1);
      const heads = isKda ? this.kda(`${at}self_attn.`, x) : this.mla(`${at}self_attn.`, x);
      const gated = this.project(`${at}self_attn.g_proj`, x).map((g, i) => sigmoid(g) * heads[i]);
      sum = add(sum, this.project(`${at}self_attn.o_proj`, gated));
      x = this.rms(this.mix(`${at}mlp_res`, [...blocks, sum]), `${at}post_attention_layernorm`);
      const isDense = layer < config.first_k_dense_replace;
      sum = add(sum, isDense ? this.mlp(`${at}mlp.`, x) : this.moe(`${at}block_sparse_moe.`, x));
    }
    return this.project(
      'lm_head',
      this.rms(this.mix('model.output_attn_res', [...blocks, sum]), 'model.norm'),
    );
  }

  private kda(at: string, x: Vector): Vector {
    const { num_heads: heads, head_dim: width, gate_lower_bound } = this.config.linear_attn_config;
    const [queries, keys, values] = ['q', 'k', 'v'].map((name) =>
      split(this.convolve(at + name, x), width),
    );
    const gates = this.project(`${at}f_b_proj`, this.project(`${at}f_a_proj`, x));
    const biased = split(add(gates, this.rows(`${at}dt_bias`)[0]), width);
    const strengths = this.project(`${at}b_proj`, x).map(sigmoid);
    return range(heads).flatMap((head) => {
      const rate = Math.exp(this.rows(`${at}A_log`)[0][head]);
      const key = unit(keys[head]);
      const decayed = biased[head].map((z, i) =>
        scale(
          this.states[at + head]?.[i] ?? scale(key, 0),
          Math.exp(gate_lower_bound * sigmoid(rate * z)),
        ),
      );
      const correction = scale(add(values[head], scale(blend(decayed, key), -1)), strengths[head]);
      const state = decayed.map((row, i) => add(row, scale(correction, key[i])));
      this.states[at + head] = state;
      return this.rms(blend(state, scale(unit(queries[head]), width ** -0.5)), `${at}o_norm`);
    });
  }

  private convolve(name: string, x: Vector): Vector {
    const history = (this.states[name] ??= []);
    history.push(this.project(`${name}_proj`, x));
    return this.rows(`${name}_conv1d.weight`)
      .map((taps, channel) =>
        dot(
          taps,
          taps.map((_, j) => history.at(j - taps.length)?.[channel] ?? 0),
        ),
      )
      .map((y) => y * sigmoid(y));
  }

  private mla(at: string, x: Vector): Vector {
    const {
      kv_lora_rank: rank,
      qk_nope_head_dim: nope,
      qk_rope_head_dim: rope,
      v_head_dim,
    } = this.config;
    const low = this.rms(this.project(`${at}q_a_proj`, x), `${at}q_a_layernorm`, 1e-6);
    const joint = this.project(`${at}kv_a_proj_with_mqa`, x);
    const latent = this.rms(joint.slice(0, rank), `${at}kv_a_layernorm`, 1e-6);
    const all = (this.states[at] ??= []);
    all.push(
      split(this.project(`${at}kv_b_proj`, latent), nope + v_head_dim).map((head) => ({
        key: [...head.slice(0, nope), ...joint.slice(rank)],
        value: head.slice(nope),
      })),
    );
    const past = this.config.dsa_config
      ? this.select(`${at}indexer.`, x, low).map((s) => all[s])
      : all;
    return split(this.project(`${at}q_b_proj`, low), nope + rope).flatMap((query, head) => {
      const scores = past.map((heads) => dot(query, heads[head].key) / Math.sqrt(nope + rope));
      return blend(
        past.map((heads) => heads[head].value),
        softmax(scores),
      );
    });
  }

  /** The positions that K3.1's indexer keeps. The sort is stable, so ties go to the lower. */
  private select(at: string, x: Vector, low: Vector): number[] {
    const raw = this.project(`${at}wk`, x);
    const mean = raw.reduce((sum, value) => sum + value) / raw.length;
    const centred = raw.map((value) => value - mean);
    const keys = (this.states[at] ??= []);
    keys.push(add(this.rms(centred, `${at}k_norm`), this.rows(`${at}k_norm.bias`)[0]));
    const queries = split(this.project(`${at}wq_b`, low), raw.length);
    const weights = this.project(`${at}weights_proj`, x);
    const scores = keys.map((key) =>
      dot(
        weights,
        queries.map((query) => Math.max(0, dot(query, key))),
      ),
    );
    return range(keys.length)
      .sort((a, b) => scores[b] - scores[a])
      .slice(0, this.config.dsa_config.index_topk);
  }

  private moe(at: string, x: Vector): Vector {
    const scores = this.project(`${at}gate`, x).map(sigmoid);
    const biased = add(scores, this.rows(`${at}gate.e_score_correction_bias`)[0]);
    const chosen = range(scores.length)
      .sort((a, b) => biased[b] - biased[a])
      .slice(0, this.config.num_experts_per_token);
    const total = chosen.reduce((sum, expert) => sum + scores[expert], 0);
    const latent = this.project(`${at}routed_expert_down_proj`, x);
    const routed = blend(
      chosen.map((expert) => this.mlp(`${at}experts.${expert}.`, latent, ['w1', 'w3', 'w2'])),
      chosen.map((expert) => (this.config.routed_scaling_factor * scores[expert]) / total),
    );
    const up = this.project(
      `${at}routed_expert_up_proj`,
      this.rms(routed, `${at}routed_expert_norm`),
    );
    return add(up, this.mlp(`${at}shared_experts.`, x));
  }

  private mlp(at: string, x: Vector, [gate, up, down] = ['gate_proj', 'up_proj', 'down_proj']) {
    const { activation_situ_beta: gateCap, activation_situ_linear_beta: upCap } = this.config;
    const ups = this.project(at + up, x).map((u) => upCap * Math.tanh(u / upCap));
    const inner = this.project(at + gate, x).map(
      (g, i) => gateCap * Math.tanh(g / gateCap) * sigmoid(g) * ups[i],
    );
    return this.project(at + down, inner);
  }

  private mix(name: string, vectors: Vector[]): Vector {
    const scores = vectors.flatMap((v) =>
      this.project(`${name}_proj`, this.rms(v, `${name}_norm`)),
    );
    return blend(vectors, softmax(scores));
  }

  private rms(x: Vector, name: string, epsilon = this.config.rms_norm_eps): Vector {
    const size = Math.sqrt(dot(x, x) / x.length + epsilon);
    return this.rows(`${name}.weight`)[0].map((weight, i) => (weight * x[i]) / size);
  }

  private project(name: string, x: Vector): Vector {
    return times(this.rows(`${name}.weight`), x);
  }

  private rows(name: string): Vector[] {
    if (!this.decoded.has(name)) this.decoded.set(name, this.decode(`language_model.${name}`));
    return this.decoded.get(name)!;
  }

  private decode(name: string): Vector[] {
    const tensor = this.tensors[name];
    if (tensor) return split(floatsOf(tensor), tensor.shape.at(-1));
    const packed = this.tensors[`${name}_packed`];
    return split(mxfp4Of(packed, this.tensors[`${name}_scale`]), 2 * packed.shape[1]);
  }
}
