import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clamp, range, sum } from '../../base/numbers';
import { tensorsIn } from '../../checkpoint/testing/checkpoints';
import { floatsOf, fp8Of, mxfp4Of } from '../../synthetic/testing/safetensors';
import { add, blend, dot, scale, sigmoid, softmax, split, times, type Vector } from './vectors';

const transposed = (rows: Vector[]) => rows[0].map((_, column) => rows.map((row) => row[column]));
const best = (scores: Vector, count: number) =>
  range(scores.length)
    .sort((a, b) => scores[b] - scores[a])
    .slice(0, count);

/**
 * DeepSeek V4's formulas a token at a time in float64, sharing no code with the install or the
 * engine. It is the reference for shapes that DeepSeek's model has not been run on.
 */
export class PlainDeepSeek {
  private readonly config;
  private readonly tensors;
  private readonly decoded = new Map<string, Vector[]>();
  private readonly lists = {};
  private position = -1;
  private ratio = 0;

  constructor(folder: string) {
    this.config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
    this.tensors = tensorsIn(folder);
  }

  logitsAfter(token: number): Vector {
    this.position++;
    let streams = range(this.config.hc_mult).map(() => this.rows('embed.weight')[token]);
    for (const layer of range(this.config.num_hidden_layers)) {
      const at = `layers.${layer}.`;
      this.ratio = this.config.compress_ratios[layer];
      streams = this.sublayer(at, 'attn', streams, (x) => this.attention(`${at}attn.`, x));
      streams = this.sublayer(at, 'ffn', streams, (x) => this.experts(`${at}ffn.`, x, token));
    }
    const [reading] = this.scores('hc_head', streams);
    return this.project('head', this.rms(this.merge(streams, reading), 'norm'));
  }

  private scores(at: string, streams: Vector[]): Vector[] {
    const [[scales], [biases]] = [this.rows(`${at}_scale`), this.rows(`${at}_base`)];
    const raw = times(this.rows(`${at}_fn`), this.rms(streams.flat()));
    const kindOf = (i) => Math.min(2, Math.floor(i / streams.length));
    return split(
      raw.map((x, i) => x * scales[kindOf(i)] + biases[i]),
      streams.length,
    );
  }

  private merge(streams: Vector[], scores: Vector): Vector {
    return blend(
      streams,
      scores.map((x) => sigmoid(x) + this.config.hc_eps),
    );
  }

  private sublayer(at: string, name: string, streams: Vector[], run: (x: Vector) => Vector) {
    const { hc_eps: eta, hc_sinkhorn_iters: rounds } = this.config;
    const [reading, writing, ...square] = this.scores(`${at}hc_${name}`, streams);
    const evened = (lines: Vector[]) => lines.map((line) => scale(line, 1 / (sum(line) + eta)));
    let columns = evened(transposed(square.map((row) => softmax(row).map((x) => x + eta))));
    for (let round = 1; round < rounds; round++)
      columns = evened(transposed(evened(transposed(columns))));
    const y = run(this.rms(this.merge(streams, reading), `${at}${name}_norm`));
    return columns.map((column, to) =>
      add(scale(y, 2 * sigmoid(writing[to])), blend(streams, column)),
    );
  }

  private attention(at: string, x: Vector): Vector {
    const { head_dim: width, sliding_window: window, o_groups: groups } = this.config;
    const code = this.rms(this.project(`${at}wq_a`, x), `${at}q_norm`);
    const recent = this.list(at, this.rope(this.rms(this.project(`${at}wkv`, x), `${at}kv_norm`)));
    let entries = this.ratio > 0 ? this.compress(`${at}compressor.`, x, width) : [];
    if (this.ratio === 4) entries = this.choose(`${at}indexer.`, x, code).map((n) => entries[n]);
    const keys = [...recent.slice(-window), ...entries];
    const heads = split(this.project(`${at}wq_b`, code), width).flatMap((query, head) => {
      const scores = scale(times(keys, this.rope(this.rms(query))), width ** -0.5);
      const weights = softmax([...scores, this.rows(`${at}attn_sink`)[0][head]]);
      return this.rope(blend(keys, weights), -this.position);
    });
    const pieces = split(heads, heads.length / groups);
    const low = this.rows(`${at}wo_a.weight`).map((row, n) =>
      dot(row, pieces[Math.floor(n / this.config.o_lora_rank)]),
    );
    return this.project(`${at}wo_b`, low);
  }

  private choose(at: string, x: Vector, code: Vector): number[] {
    const { index_head_dim: width, index_topk: count } = this.config;
    const queries = split(this.project(`${at}wq_b`, code), width).map((query) => this.rope(query));
    const weights = this.project(`${at}weights_proj`, x);
    const scores = this.compress(`${at}compressor.`, x, width).map((key) =>
      dot(
        weights,
        times(queries, key).map((product) => Math.max(0, product)),
      ),
    );
    return best(scores, count);
  }

  private compress(at: string, x: Vector, width: number): Vector[] {
    const { ratio, position } = this;
    const gate = add(this.project(`${at}wgate`, x), this.rows(`${at}ape`)[position % ratio]);
    const [values, gates] = [
      this.list(`${at}v`, this.project(`${at}wkv`, x)),
      this.list(`${at}g`, gate),
    ];
    if ((position + 1) % ratio !== 0) return this.list(at);
    const byChannel = (rows: Vector[]) =>
      transposed([
        ...(ratio === 4 ? rows.slice(-8, -4).map((row) => row.slice(0, width)) : []),
        ...rows.slice(-ratio).map((row) => row.slice(-width)),
      ]);
    const weights = byChannel(gates).map(softmax);
    const pooled = byChannel(values).map((channel, n) => dot(channel, weights[n]));
    return this.list(at, this.rope(this.rms(pooled, `${at}norm`), position + 1 - ratio));
  }

  private rope(x: Vector, position = this.position): Vector {
    const { qk_rope_head_dim: width, rope_scaling: yarn } = this.config;
    const theta = this.ratio > 0 ? this.config.compress_rope_theta : this.config.rope_theta;
    const turned = split(x.slice(-width), 2).flatMap(([a, b], pair) => {
      let angle = position * theta ** ((-2 * pair) / width);
      if (this.ratio > 0 && yarn) {
        const edge = (turns) =>
          (width * Math.log(yarn.original_max_position_embeddings / (2 * Math.PI * turns))) /
          (2 * Math.log(theta));
        const low = Math.max(Math.floor(edge(yarn.beta_fast)), 0);
        const high = Math.min(Math.ceil(edge(yarn.beta_slow)), width - 1);
        const share = clamp((pair - low) / (high - low), 0, 1);
        angle *= 1 - share + share / yarn.factor;
      }
      return [a * Math.cos(angle) - b * Math.sin(angle), a * Math.sin(angle) + b * Math.cos(angle)];
    });
    return [...x.slice(0, -width), ...turned];
  }

  private experts(at: string, x: Vector, token: number): Vector {
    const scores = this.project(`${at}gate`, x).map((score) =>
      Math.sqrt(Math.log1p(Math.exp(score))),
    );
    const chosen = this.tensors[`${at}gate.tid2eid`]
      ? this.rows(`${at}gate.tid2eid`)[token]
      : best(add(scores, this.rows(`${at}gate.bias`)[0]), this.config.num_experts_per_tok);
    const weights = chosen.map((id) => scores[id]);
    const routed = blend(
      chosen.map((id) => this.mlp(`${at}experts.${id}.`, x)),
      scale(weights, this.config.routed_scaling_factor / sum(weights)),
    );
    return add(routed, this.mlp(`${at}shared_experts.`, x));
  }

  private mlp(at: string, x: Vector): Vector {
    const limit = this.config.swiglu_limit;
    const ups = this.project(`${at}w3`, x).map((up) => clamp(up, -limit, limit));
    const gates = this.project(`${at}w1`, x).map((gate) => Math.min(gate, limit));
    return this.project(
      `${at}w2`,
      gates.map((gate, i) => gate * sigmoid(gate) * ups[i]),
    );
  }

  private list(name: string, ...added: Vector[]): Vector[] {
    (this.lists[name] ??= []).push(...added);
    return this.lists[name];
  }

  private rms(x: Vector, name?: string): Vector {
    const unit = scale(x, 1 / Math.sqrt(dot(x, x) / x.length + this.config.rms_norm_eps));
    const weights = name && this.rows(`${name}.weight`)[0];
    return weights ? unit.map((value, i) => value * weights[i]) : unit;
  }

  private project(name: string, x: Vector): Vector {
    return times(this.rows(`${name}.weight`), x);
  }

  private rows(name: string): Vector[] {
    if (!this.decoded.has(name)) {
      const tensor = this.tensors[name];
      const scales = this.tensors[name.replace(/weight$/, 'scale')];
      const values = ({ I8: mxfp4Of, F8_E4M3: fp8Of }[tensor.dtype] ?? floatsOf)(tensor, scales);
      const rows = tensor.shape.length === 1 ? 1 : tensor.shape[0];
      this.decoded.set(name, split(values, values.length / rows));
    }
    return this.decoded.get(name)!;
  }
}
