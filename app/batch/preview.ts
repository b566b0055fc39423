import { sumBy } from '../base/numbers';
import type { EngineService } from '../engine/service';
import { TRIAL_REQUESTS, type JobPreview } from '../protocol/batch';
import type { ReadyJob } from './check';
import { forecast } from './forecast';
import { excerptOf } from './inputs/input';
import { promptText } from './request-body';
import type { Stretch } from './schedule';

const SHOWN_CHARACTERS = 4000;

export async function previewJob(
  engine: EngineService,
  checked: ReadyJob,
  taken: Stretch[],
): Promise<JobPreview> {
  const { job, requests, problems, skipped, tokensEstimated } = checked;
  const reused = new Set(checked.reusable.map(({ position }) => position));
  const runnable = requests.filter(({ problem }, at) => problem === null && !reused.has(at));
  const totals = {
    requests: runnable.length,
    promptTokens: sumBy(runnable, (request) => request.promptTokens),
    outputTokens: sumBy(runnable, (request) => request.maxTokens),
  };
  return {
    requests: requests.length,
    reused: reused.size,
    prompts: runnable.slice(0, TRIAL_REQUESTS).map((request) => ({
      customId: request.customId,
      text: shorten(promptText(request)),
    })),
    promptTokens: totals.promptTokens,
    tokensEstimated,
    maxOutputTokens: totals.outputTokens,
    problems: excerptOf(problems),
    skipped: excerptOf(skipped),
    forecast: runnable.length > 0 ? (await forecast(engine, job, totals, taken)).forecast : null,
  };
}

function shorten(text: string): string {
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}
