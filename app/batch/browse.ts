import { readReply } from '../completion/reply-reader';
import type { RequestState, ResultDetail, ResultRow } from '../protocol/batch';
import type { Reply } from '../text/model-text';
import { answerCells, answerColumns } from './answer-columns';
import type { Dependencies } from './job-run';
import { promptText, readRequest } from './request-body';
import { outcomeOf } from './result';
import type { JobQueue } from './job-queue';
import type { StoredJob } from './storage/jobs';
import type { StoredRequest } from './storage/requests';
import { tokenize } from './tokenize';

const EXCERPT_CHARACTERS = 200;

function storedState({ status }: StoredRequest): RequestState {
  if (status === null) return 'pending';
  return status === 200 ? 'succeeded' : 'failed';
}

const excerpt = (text: string): string => text.trim().slice(0, EXCERPT_CHARACTERS);
const folded = (text: string): string => text.normalize().toLowerCase();

/** Reads a job's requests and results for the table, its search and its detail view. */
export class Browser {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly queue: JobQueue,
  ) {}

  async search(
    { job, text, state }: { job: string; text: string; state?: RequestState },
    signal: AbortSignal,
  ): Promise<number[]> {
    const { jobs, requests } = this.dependencies.store;
    const wanted = folded(text.trim());
    const matches = (request: StoredRequest): boolean => {
      const { answer, error } = outcomeOf(request);
      const texts = [request.customId, answer, error, promptText(request)];
      return texts.some((candidate) => folded(candidate).includes(wanted));
    };
    const positions: number[] = [];
    for await (const request of requests.all(jobs.get(job), signal)) {
      if (state && storedState(request) !== state) continue;
      if (!wanted || matches(request)) positions.push(request.position);
    }
    return positions;
  }

  rows(job: string, positions: number[]): ResultRow[] {
    const { jobs, requests } = this.dependencies.store;
    const stored = jobs.get(job);
    return positions.map((position) => {
      const row = this.fullRow(stored, requests.get(job, position));
      const answerCells = row.answerCells.map((cell) =>
        typeof cell === 'string' ? excerpt(cell) : cell,
      );
      const [prompt, answer] = [excerpt(row.prompt), excerpt(row.answer)];
      return { ...row, inputCells: row.inputCells.map(excerpt), prompt, answer, answerCells };
    });
  }

  async detail(job: string, position: number): Promise<ResultDetail> {
    const request = this.dependencies.store.requests.get(job, position);
    const { answer, error, reasoning, promptTokens, finishReason } = outcomeOf(request);
    const { origin, device, trunk, problem } = request;
    const seed = problem === null ? (readRequest(request).body.seed ?? null) : null;
    const row = this.fullRow(this.dependencies.store.jobs.get(job), request);
    const rejected = error && answer;
    // Without the model's drives there is no tokenizer, but all else can still be shown.
    const soFar = await this.textSoFar(job, request).catch(() => undefined);
    const texts = { answer: soFar?.answer ?? row.answer, reasoning: soFar?.reasoning ?? reasoning };
    return { ...row, ...texts, rejected, origin, seed, promptTokens, finishReason, device, trunk };
  }

  private fullRow({ id: job, answer: form }: StoredJob, request: StoredRequest): ResultRow {
    const { position, customId } = request;
    const { answer, error, outputTokens, finishReason } = outcomeOf(request);
    return {
      position,
      customId,
      state: this.queue.runs(job, position) ? 'running' : storedState(request),
      cutOff: !form && finishReason === 'length',
      inputCells: request.cells,
      prompt: promptText(request),
      answer: error || answer,
      answerCells: answerCells(form, answerColumns(form), request),
      outputTokens: outputTokens || this.dependencies.store.results.tokens(job, position).length,
    };
  }

  private async textSoFar(job: string, request: StoredRequest): Promise<Reply | undefined> {
    const { store, openModel } = this.dependencies;
    const sampled = store.results.tokens(job, request.position);
    if (sampled.length === 0) return undefined;
    const { model: name, createdAt } = store.jobs.get(job);
    const model = await openModel(name);
    return readReply(model.text, await tokenize(model, request, { now: createdAt }), sampled);
  }
}
