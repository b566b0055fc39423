// Projects DeepSeek V4 Flash on Macs with one drive, from the planner's cost model. Nothing is timed.
import { test } from '@playwright/test';
import { parseConfig } from '../../app/checkpoint/config';
import { modelShape } from '../../app/checkpoint/shape';
import { referenceMac } from '../../app/engine/cost/basis';
import { projectChat } from '../../app/engine/cost/projections';
import { deepSeekConfig } from '../../app/synthetic/deepseek-config';
import { defaultMemoryBudget } from '../../app/system/settings';

test('a chat', () => {
  const shape = modelShape(parseConfig(deepSeekConfig({})).architecture);
  console.log(shape);
  const rows = [128, 64].flatMap((memory) =>
    [13.6e9, 6e9].flatMap((bytesPerSecond) =>
      (['cpu', 'gpu'] as const).map((device) => {
        const budget = defaultMemoryBudget(memory * 2 ** 30);
        const mac = referenceMac(shape, device);
        const drives = [{ folder: 'drive', bytesPerSecond, share: 1 }];
        const basis = { ...mac, drives, allowance: { ...mac.allowance, budget } };
        const { tokensPerSecond, secondsToFirstToken } = projectChat(basis, { promptTokens: 512 });
        return { memory, bytesPerSecond, device, tokensPerSecond, secondsToFirstToken };
      }),
    ),
  );
  console.table(rows);
});
