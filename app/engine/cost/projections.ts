import type { ChatProjection, JobProjection } from '../../protocol/engine';
import type { Workload } from '../generation';
import { ONE_ROW, workBytes } from '../memory/footprint';
import { budgetTooSmall, spareBytes } from '../memory/plan';
import { clamp } from '../../base/numbers';
import type { CostBasis } from './basis';
import { cohortBytes, promptCost, type Cohort, type Start } from './phases';
import type { StepCost } from './step';
import { unevenSeconds } from './uneven';
import { bestPace, stragglerSeconds, writingSeconds, type Pace } from './writing';

const MAX_WIDTH = 512;
/** A job's sequences leave the rest of the memory to its prompts' rows and its read buffers. */
const SEQUENCE_SHARE = 0.88;
/** A narrower job gives its first results sooner, so it wins if it is this close to the best. */
const CLOSE_ENOUGH = 1.02;
const ALL = { prompts: 1, answers: 1 };

/** A chat's speed is that of its first tokens, but enough of them for a block of drafts. */
const CHAT_TOKENS = 16;

export interface ChatPrompt extends Start {
  promptTokens: number;
  reusedTokens?: number;
}

export function projectChat(basis: CostBasis, chat: ChatPrompt): ChatProjection {
  const { promptTokens, reusedTokens = 0, ...start } = chat;
  const cohort = { width: 1, promptTokens, reusedTokens, outputTokens: 1 };
  checkFits(basis, cohort);
  const prompt = promptCost(basis, cohort, start);
  const { step, tokensPerStep } = bestPace(basis, { ...cohort, outputTokens: CHAT_TOKENS });
  return {
    tokensPerSecond: tokensPerStep / step.seconds,
    decodeBottleneck: step.bottleneck,
    secondsToFirstToken: prompt.seconds,
    promptBottleneck: prompt.bottleneck,
    memory: step.split,
    calibrated: basis.calibrated,
  };
}

export function projectJob(basis: CostBasis, workload: Workload): JobProjection {
  const single = cohortOf(workload, 1);
  checkFits(basis, single);
  const room = spareBytes(basis.shape, basis.allowance) * SEQUENCE_SHARE;
  const fitting = Math.floor((2 * room) / needOf(basis, cohortOf(workload, 2)));
  const widest = clamp(fitting, 1, Math.min(workload.requests, MAX_WIDTH));
  const width = Math.min(workload.width ?? bestWidth(basis, workload, widest), widest);
  const alone = waveCost(basis, { ...single, reusedTokens: 0 }, workload.left);
  return {
    ...planWidth(basis, workload, width),
    secondsOneByOne: workload.requests * alone.seconds,
    calibrated: basis.calibrated,
  };
}

/**
 * The width that finishes the most requests by the deadline, and then the job soonest. Each is
 * judged with its best depth of drafts, whose rows need the memory that it leaves.
 */
function bestWidth(basis: CostBasis, workload: Workload, widest: number): number {
  const { requests, secondsToDeadline } = workload;
  // Without a deadline, only a width that makes the waves even can be the best.
  const isEven = (width: number): boolean =>
    width === Math.ceil(requests / Math.ceil(requests / width));
  const plans = Array.from({ length: widest }, (_, index) => index + 1)
    .filter((width) => secondsToDeadline !== undefined || isEven(width))
    .map((width) => planWidth(basis, { ...workload, lengthGuesses: undefined }, width));
  const most = Math.max(...plans.map((plan) => plan.finishedByDeadline));
  const finalists = plans.filter((plan) => plan.finishedByDeadline === most);
  const soonest = Math.min(...finalists.map((plan) => plan.seconds));
  return finalists.find((plan) => plan.seconds <= soonest * CLOSE_ENOUGH)!.width;
}

type WidthPlan = Omit<JobProjection, 'secondsOneByOne' | 'calibrated'>;

/** The shared prefix, then waves of `width` requests, and what their ending apart adds. */
function planWidth(basis: CostBasis, workload: Workload, width: number): WidthPlan {
  const { requests, sharedTokens, secondsToDeadline = Infinity, left = ALL } = workload;
  const prefix = { width: 1, promptTokens: sharedTokens, reusedTokens: 0, outputTokens: 0 };
  const opening = sharedTokens > 0 && left.prompts === 1 ? promptCost(basis, prefix).seconds : 0;
  const wave = waveCost(basis, cohortOf(workload, width), left);
  const rest = requests % width;
  const last = rest > 0 ? waveCost(basis, cohortOf(workload, rest), left) : wave;
  const stragglers = stragglerSeconds(basis, cohortOf(workload, rest || width), last.pace);
  const uneven = unevenSeconds(basis, cohortOf(workload, width), wave.pace, workload);
  const ending = (rest > 0 ? last.seconds : 0) + stragglers + uneven;
  const fullWaves = Math.floor(requests / width);
  const seconds = opening + fullWaves * wave.seconds + ending;
  const wavesInTime = clamp(Math.floor((secondsToDeadline - opening) / wave.seconds), 0, fullWaves);
  const finishedByDeadline =
    seconds <= secondsToDeadline ? requests : Math.min(wavesInTime * width, requests - 1);
  const { bottleneck, pace } = wave;
  const { depth, tokensPerStep, step } = pace;
  return {
    width,
    depth,
    tokensPerStep,
    seconds,
    finishedByDeadline,
    bottleneck,
    memory: step.split,
  };
}

function waveCost(basis: CostBasis, cohort: Cohort, left = ALL): StepCost & { pace: Pace } {
  const prompts = promptCost(basis, cohort);
  const pace = bestPace(basis, cohort);
  const answers = writingSeconds(basis, cohort, pace);
  const { bottleneck } = answers > prompts.seconds ? pace.step : prompts;
  return { seconds: left.prompts * prompts.seconds + left.answers * answers, bottleneck, pace };
}

function cohortOf({ promptTokens, sharedTokens, outputTokens }: Workload, width: number): Cohort {
  return { width, promptTokens, reusedTokens: sharedTokens, outputTokens };
}

function needOf(basis: CostBasis, cohort: Cohort): number {
  return cohortBytes(basis, cohort) + cohort.width * workBytes(basis.shape, ONE_ROW);
}

function checkFits(basis: CostBasis, cohort: Cohort): void {
  const needed = needOf(basis, cohort);
  if (needed > spareBytes(basis.shape, basis.allowance)) {
    throw budgetTooSmall(basis.shape, basis.allowance, needed);
  }
}
