// Projects Kimi K3 on the reference Mac from the planner's cost model. Nothing is timed.
import { test } from '@playwright/test';
import { projectChat, projectJob } from '../../app/engine/cost/projections';
import { kimiOnReferenceMac, releasedDrafter } from '../../app/engine/testing/kimi';

const NIGHT_SECONDS = 8 * 3600;
const JOBS = {
  '200 files': { requests: 200, promptTokens: 3000, outputTokens: 800, sharedTokens: 0 },
  '2,000 rows': { requests: 2000, promptTokens: 200, outputTokens: 50, sharedTokens: 0 },
  'as labels': { requests: 2000, promptTokens: 200, outputTokens: 1, sharedTokens: 0 },
  // A forced token, like a prompt's, is a row without a step. Here 15 of the 50 are forced.
  'as fields': { requests: 2000, promptTokens: 215, outputTokens: 35, sharedTokens: 0 },
};

const hours = (seconds: number) => (seconds / 3600).toFixed(1);

for (const [device, drafter] of [
  ['cpu'],
  ['gpu'],
  ['cpu', releasedDrafter],
  ['gpu', releasedDrafter],
] as const) {
  const basis = kimiOnReferenceMac(undefined, device, drafter);
  const setup = `on the ${device}${drafter ? ', with the drafter' : ''}`;

  test(`a chat ${setup}`, () => {
    console.log(basis.machine, basis.routing, basis.allowance);
    console.log(projectChat(basis, { promptTokens: 512 }));
  });

  test(`jobs ${setup}`, () => {
    const rows = Object.entries(JOBS).map(([job, workload]) => {
      const { width, depth, tokensPerStep, seconds, secondsOneByOne, bottleneck, memory } =
        projectJob(basis, workload);
      const night = projectJob(basis, { ...workload, secondsToDeadline: NIGHT_SECONDS });
      return {
        job,
        width,
        depth,
        'tokens a step': tokensPerStep.toFixed(2),
        hours: hours(seconds),
        'hours one by one': hours(secondsOneByOne),
        'in 8 hours': `${night.finishedByDeadline} at width ${night.width}`,
        'in 8 hours one by one': Math.floor((workload.requests * NIGHT_SECONDS) / secondsOneByOne),
        'trunk streamed (GB)': Math.round(memory.streamedTrunk / 1e9),
        limit: bottleneck.kind,
      };
    });
    console.table(rows);
  });
}
