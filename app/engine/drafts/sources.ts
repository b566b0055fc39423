import { errorMessage } from '../../protocol/messages';
import type { LoadedModel } from '../loaded-model';
import type { Run } from '../run';
import type { Entry } from '../steps/schedule';
import { proposeBlocks } from './blocks';
import type { Proposal } from './proposal';
import type { SmallModel } from './small-model';

/** The models that propose drafts. If one fails, answers go on without it. */
export class DraftSources {
  private drafterFailed = false;

  constructor(
    private readonly model: LoadedModel,
    public smallModel: SmallModel | null,
    private readonly log: (line: string) => void,
  ) {}

  reservedBytes(): number {
    return this.smallModel?.reservedBytes ?? 0;
  }

  mappedBytes(): number {
    return this.smallModel?.model.mappedBytes() ?? 0;
  }

  async fromDrafter(
    entries: readonly Entry[],
    depth: number,
    signal: AbortSignal,
  ): Promise<Proposal[]> {
    if (this.drafterFailed || signal.aborted) return [];
    try {
      return await proposeBlocks(this.model, entries, depth, signal);
    } catch (error) {
      if (this.model.engine.counters().gpu.lostSequences > 0) throw error;
      this.log(`Going on without the drafter: ${errorMessage(error)}`);
      this.drafterFailed = true;
      return [];
    }
  }

  async fromSmallModel(
    run: Run,
    count: number,
    { threads, signal }: { threads: number; signal: AbortSignal },
  ): Promise<Proposal> {
    const small = this.smallModel!;
    try {
      await small.model.setThreads(threads);
      return { source: 'small-model', tokens: await small.propose(run.tokens, count, signal) };
    } catch (error) {
      this.log(`Going on without drafts from ${small.model.info.name}: ${errorMessage(error)}`);
      await this.close();
      return { source: 'small-model', tokens: [] };
    }
  }

  async close(): Promise<void> {
    const { smallModel } = this;
    this.smallModel = null;
    await smallModel?.model.close();
  }
}
