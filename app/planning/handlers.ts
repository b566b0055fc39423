import prettyBytes from 'pretty-bytes';
import { sum } from '../base/numbers';
import { referenceMac, type CostBasis } from '../engine/cost/basis';
import { projectChat } from '../engine/cost/projections';
import type { EngineService } from '../engine/service';
import type { ModelsService } from '../models/service';
import { CATALOGUE_IDS } from '../protocol/catalogue';
import type { Handlers } from '../protocol/contract';
import type { ModelShape } from '../protocol/engine';
import { MAX_DRIVES, modelKey, releasedBytes } from '../protocol/models';
import {
  PAGE_TOKENS,
  type CatalogueSpeeds,
  type Hardware,
  type HardwarePlan,
  type OwnHardware,
  type planningCalls,
} from '../protocol/planning';
import type { SystemService } from '../system/service';
import { defaultMemoryBudget } from '../system/settings';
import { ifItFits, outlookOf } from './outlook';
import { describeRelease, findInCatalogue, type PlannedModel } from './releases';

/** A recent Mac's internal SSD. */
const ASSUMED_DRIVE_SPEED = 5e9;
/** Memory is sold in gigabytes of 2³⁰ bytes. */
const BYTES_PER_SOLD_BYTE = 2 ** 30 / 1e9;

interface Dependencies {
  system: SystemService;
  models: ModelsService;
  engine: EngineService;
}

/** Its drives are the fastest set that a model is on, as those were measured together. */
function ownHardware({ system, models }: Dependencies): OwnHardware {
  const sets = models
    .list()
    .map(({ drives }) => drives.filter(({ retiring }) => !retiring).map((d) => d.bytesPerSecond));
  const fastest = sets.toSorted((a, b) => sum(b) - sum(a))[0];
  return {
    chip: 'this',
    memoryBytes: Math.ceil(system.machine.memoryBytes / 2 ** 30) * 1e9,
    driveSpeeds: fastest ?? [ASSUMED_DRIVE_SPEED],
    drivesAssumed: !fastest,
  };
}

/** On this computer as it is, its own memory budget applies. */
function basisOn(dependencies: Dependencies, shape: ModelShape, hardware: Hardware): CostBasis {
  const { chip, memoryBytes, driveSpeeds } = hardware;
  const drives = driveSpeeds.map((bytesPerSecond, index) => ({
    folder: `Drive ${index + 1}`,
    bytesPerSecond,
    share: bytesPerSecond / sum(driveSpeeds),
  }));
  const basis =
    chip === 'this'
      ? dependencies.engine.basisBeforeInstall(shape, drives)
      : { ...referenceMac(shape, 'gpu'), drives };
  if (chip === 'this' && memoryBytes === ownHardware(dependencies).memoryBytes) return basis;
  const budget = defaultMemoryBudget(memoryBytes * BYTES_PER_SOLD_BYTE);
  return { ...basis, allowance: { ...basis.allowance, budget } };
}

async function findModel(
  { models, engine }: Dependencies,
  name: string,
  drafter: boolean,
): Promise<PlannedModel> {
  const id = findInCatalogue(name);
  if (drafter && id !== 'kimi-k3') throw new Error('Only kimi-k3 can be planned with a drafter.');
  if (id) return describeRelease(id, drafter);
  const installed = models.list().map((model) => model.name);
  if (!installed.some((each) => modelKey(each) === modelKey(name))) {
    const known = [...new Set([...CATALOGUE_IDS, ...installed])].join(', ');
    throw new Error(`There is no model named "${name}" to plan for. Choose from ${known}.`);
  }
  const { info, shape } = await engine.describe(name);
  const { contextLength, weights } = info;
  return { title: info.name, shape, contextLength, bytes: releasedBytes(weights) };
}

function planFor(
  dependencies: Dependencies,
  { title, shape, contextLength, bytes }: PlannedModel,
  hardware: Hardware,
): Omit<HardwarePlan, 'drivesAssumed'> {
  const basis = basisOn(dependencies, shape, hardware);
  const budgetBytes = basis.allowance.budget;
  const outlook = ifItFits(() => outlookOf(basis, contextLength));
  if (!outlook) {
    throw new Error(
      `${title} needs more memory than the ${prettyBytes(budgetBytes)} that it would get of ` +
        `${prettyBytes(hardware.memoryBytes)}.`,
    );
  }
  const plan = { ...outlook, title, hardware, budgetBytes, spaceBytes: bytes };
  if (hardware.driveSpeeds.length === MAX_DRIVES) return { ...plan, oneMoreDrive: null };
  const bytesPerSecond = Math.min(...hardware.driveSpeeds);
  const driveSpeeds = [...hardware.driveSpeeds, bytesPerSecond];
  const wider = basisOn(dependencies, shape, { ...hardware, driveSpeeds });
  return { ...plan, oneMoreDrive: { ...outlookOf(wider, contextLength), bytesPerSecond } };
}

export function planningHandlers(dependencies: Dependencies): Handlers<typeof planningCalls> {
  return {
    'planning.catalogue': () => {
      const hardware = ownHardware(dependencies);
      const speeds = CATALOGUE_IDS.map((id) => {
        const basis = basisOn(dependencies, describeRelease(id).shape, hardware);
        return [
          id,
          ifItFits(() => projectChat(basis, { promptTokens: PAGE_TOKENS }).tokensPerSecond),
        ];
      });
      return {
        hardware,
        tokensPerSecond: Object.fromEntries(speeds) as CatalogueSpeeds['tokensPerSecond'],
      };
    },

    'planning.project': async ({ model: name, drafter = false, ...asked }) => {
      const model = await findModel(dependencies, name, drafter);
      const own = ownHardware(dependencies);
      const {
        chip = own.chip,
        memoryBytes = own.memoryBytes,
        driveSpeeds = own.driveSpeeds,
      } = asked;
      // Waits for the GPU's test, if work would run there.
      if (chip === 'this') await dependencies.engine.numericsFor({});
      const plan = planFor(dependencies, model, { chip, memoryBytes, driveSpeeds });
      return { ...plan, drivesAssumed: own.drivesAssumed && !asked.driveSpeeds };
    },
  };
}
