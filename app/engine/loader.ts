import { existsSync } from 'node:fs';
import { errorMessage } from '../protocol/messages';
import type { ModelShape } from '../protocol/engine';
import type { Trunk } from '../protocol/gpu';
import type { ModelInfo } from '../protocol/models';
import type { SystemService } from '../system/service';
import type { TextService } from '../text/service';
import { Drafts } from './drafts/drafts';
import { SmallModel } from './drafts/small-model';
import { DraftSources } from './drafts/sources';
import type { Subject } from './estimator';
import type { Limits } from './generation';
import { LoadedModel } from './loaded-model';
import { spareBytes } from './memory/plan';
import { processBytes } from './memory/process-size';
import { stateIdentities } from './states/keys';
import { Runner, type Dependencies as RunnerDependencies } from './steps/runner';
import type { Tuning } from './tuning';

/** A small model that took more of the spare memory would cost more reads than it saves. */
const MAX_SMALL_MODEL_SHARE = 1 / 4;

/** macOS compresses memory long before it reports pressure. Linux does not, and lets few wire any. */
const WIRE_LIMIT = process.platform === 'darwin' ? Infinity : 0;

interface Dependencies extends RunnerDependencies {
  system: SystemService;
  text: TextService;
  tuning: () => Tuning;
}

function shapeKey({ revision, drafter }: ModelInfo, trunk: Trunk): string {
  return `${revision}/${drafter?.revision}/${trunk}`;
}

/** Makes runners for installed models. */
export class Loader {
  private readonly shapes = new Map<string, ModelShape>();

  constructor(private readonly dependencies: Dependencies) {}

  async load(name: string, limits: Limits, onRevoke: () => Promise<void>): Promise<Runner> {
    const { models, states, tuning, log } = this.dependencies;
    states.keepOnly(models.list().flatMap(({ revision }) => stateIdentities(revision)));
    const model = await this.open(name, limits, onRevoke);
    model.capDrives(tuning().driveCaps);
    const small = await this.loadSmallModel(model, limits, onRevoke).catch((error: unknown) => {
      log(`Going on without drafts from a small model: ${errorMessage(error)}`);
      return null;
    });
    const drafts = new Drafts(new DraftSources(model, small, log), tuning);
    return new Runner(model, drafts, this.dependencies);
  }

  /** Rejects if a drive is missing and has no copy. A loaded model would wait for it instead. */
  async checkDrives(name: string): Promise<void> {
    const { models } = this.dependencies;
    if (models.get(name).drives.every((drive) => drive.present && existsSync(drive.storeFolder)))
      return;
    const opened = await models.open(name, {
      onDrive: () => {},
      onRevoke: () => Promise.resolve(),
    });
    opened.close();
  }

  /** Reads no weights. */
  async describe(name: string, trunk: Trunk): Promise<Subject> {
    const info = this.dependencies.models.get(name);
    const key = shapeKey(info, trunk);
    if (!this.shapes.has(key)) {
      const model = await this.open(name, { threads: 1, trunk }, () => Promise.resolve());
      await model.close();
    }
    return { info, shape: this.shapes.get(key)! };
  }

  private async open(
    name: string,
    limits: Limits,
    onRevoke: () => Promise<void>,
  ): Promise<LoadedModel> {
    const { models, estimator, tuning } = this.dependencies;
    const { guessExperts = true, cachedReads = false, wireLimitBytes = WIRE_LIMIT } = tuning();
    const roundTrunk = limits.trunk === '8-bit';
    const options = {
      threads: estimator.threads(limits),
      guessExperts,
      cachedReads,
      roundTrunk,
      wireLimitBytes,
    };
    const model = await LoadedModel.open(models, name, options, onRevoke);
    this.shapes.set(shapeKey(model.info, model.trunk), model.shape);
    return model;
  }

  private async loadSmallModel(
    target: LoadedModel,
    limits: Limits,
    onRevoke: () => Promise<void>,
  ): Promise<SmallModel | null> {
    const { system, text, estimator, tuning } = this.dependencies;
    const name = system.settings().drafter;
    if (name === null || name === target.info.name || tuning().drafts === false) return null;
    if (target.shape.drafter) return null;
    const texts = await Promise.all([text.forModel(name), text.forModel(target.info.name)]);
    const small = new SmallModel(await this.open(name, limits, onRevoke), ...texts);
    const { allowance } = estimator.basis(target, limits, processBytes());
    if (small.reservedBytes <= spareBytes(target.shape, allowance) * MAX_SMALL_MODEL_SHARE)
      return small;
    await small.model.close();
    throw new Error(`${name} would take too much of the memory budget.`);
  }
}
