import type { LoadedModel } from '../loaded-model';
import { sequenceBytes } from '../memory/footprint';
import { sumBy } from '../../base/numbers';
import type { Run } from '../run';
import { stateIdentity } from '../states/keys';
import type { SavedState, SavedStates } from '../states/saved-states';
import { serves, type Prefix } from './prefixes';

/** The most of a run's tokens that need no computing, and where they are. */
export interface Origin {
  tokens: number;
  prefix?: Prefix;
  saved?: SavedState;
}

/** Moves runs' sequences between nothing, memory and disk. */
export class Sequences {
  prefixes: Prefix[] = [];

  constructor(
    private readonly model: LoadedModel,
    private readonly states: SavedStates,
  ) {}

  /** What these runs and the held prefixes take now. */
  bytes(runs: readonly Run[]): number {
    const { shape } = this.model;
    const inMemory = runs.filter((run) => run.inMemory);
    return (
      sumBy(inMemory, (run) => sequenceBytes(shape, run.computed, run.sharedTokens)) +
      sumBy(this.prefixes, (prefix) => sequenceBytes(shape, prefix.tokens.length))
    );
  }

  originOf(run: Run): Origin {
    const usesDisk = run.owner !== 'parked' || run.saved !== null;
    const saved = usesDisk ? this.states.find(this.identityOf(run), run.tokens) : undefined;
    const origins: Origin[] = this.prefixes
      .filter((prefix) => serves(prefix, run))
      .map((prefix) => ({ tokens: prefix.tokens.length, prefix }));
    if (saved) origins.push({ tokens: saved.tokens, saved });
    return origins.sort((a, b) => b.tokens - a.tokens)[0] ?? { tokens: 0 };
  }

  async open(run: Run): Promise<void> {
    const { engine } = this.model;
    const { tokens, prefix, saved } = this.originOf(run);
    const sequence = this.model.newSequenceId();
    if (prefix) await engine.fork(prefix.sequence, sequence);
    else if (!saved) await engine.create(sequence);
    else if (await this.states.load(saved, (path) => this.load(sequence, path, tokens))) {
      this.noteSaved(run, saved);
    } else return this.open(run);

    run.enterMemory(sequence, tokens, prefix !== undefined);
    // Or a long conversation's own states would push out the opening that it shares with others.
    const passed = (run.request.saveStatesAt ?? []).filter((length) => length < tokens);
    this.states.refresh(this.identityOf(run), run.tokens, passed);
  }

  /** Resolves to whether all that the run has computed could now be had again without computing. */
  async save(run: Run): Promise<boolean> {
    if (!run.inMemory) return true;
    const { sequence, computed, saved, owner } = run;
    if (computed === run.sharedTokens || computed === saved?.tokens) return true;
    const key = await this.states.save({
      identity: this.identityOf(run),
      tokens: run.tokens.slice(0, computed),
      owner,
      expectedBytes: sequenceBytes(this.model.shape, computed),
      write: (path) => this.model.engine.save(sequence, path),
    });
    if (key === null) return false;
    if (saved && owner !== 'conversations') this.states.discard(owner, saved.key);
    this.noteSaved(run, { key, tokens: computed });
    return true;
  }

  /** If its state cannot be saved, the run will compute its tokens again. */
  async park(run: Run): Promise<void> {
    await this.save(run);
    await this.free(run);
  }

  async free(run: Run): Promise<void> {
    if (!run.inMemory) return;
    const { sequence } = run;
    run.leaveMemory();
    await this.model.engine.free(sequence);
  }

  /** Keeps the states that the run has just reached, for other requests. */
  async keepMarks(run: Run): Promise<void> {
    if (run.request.saveStatesAt?.includes(run.computed)) await this.save(run);
    if (run.shareAt !== run.computed) return;
    const prefix = {
      tokens: run.tokens.slice(0, run.computed),
      numerics: run.numerics,
      sequence: this.model.newSequenceId(),
    };
    await this.model.engine.fork(run.sequence, prefix.sequence);
    this.prefixes.push(prefix);
    run.startSharing();
  }

  /** Frees the prefixes that none of these runs starts with. */
  async keepPrefixesOf(runs: readonly Run[]): Promise<void> {
    const unused = this.prefixes.filter((prefix) => !runs.some((run) => serves(prefix, run)));
    this.prefixes = this.prefixes.filter((prefix) => !unused.includes(prefix));
    for (const { sequence } of unused) await this.model.engine.free(sequence);
  }

  private noteSaved(run: Run, saved: SavedState): void {
    const { stateHolder } = run.request;
    run.saved = saved;
    if (stateHolder) this.states.hold(saved.key, stateHolder);
  }

  private identityOf(run: Run): string {
    return stateIdentity(this.model.info.revision, run.numerics);
  }

  private async load(sequence: number, path: string, expected: number): Promise<void> {
    const tokens = await this.model.engine.load(sequence, path);
    if (tokens === expected) return;
    await this.model.engine.free(sequence);
    throw new Error(`${path} holds ${tokens} tokens, not ${expected}.`);
  }
}
