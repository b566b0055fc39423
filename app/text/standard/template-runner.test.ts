import { expect, onTestFinished, test, vi } from 'vitest';
import { TemplateRunner } from './template-runner';

const LOOPS = '{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}';
const STOPPED = "messages: The model's chat template was stopped: it took more than 10 seconds";

const render = (runner, content = 'Hi') =>
  runner.render({ variables: { messages: [{ content }] }, now: 0 }).catch((error) => error.message);

/** Lets the limit pass at once. */
async function overrun(rendering) {
  await vi.advanceTimersByTimeAsync(10_000);
  return rendering;
}

function fakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => vi.useRealTimers());
}

test('a template that never ends is stopped, and then refused without a wait', async () => {
  fakeClock();
  const runner = new TemplateRunner(LOOPS);
  expect(await overrun(render(runner))).toBe(STOPPED);
  expect(await overrun(render(runner))).toBe(STOPPED);
  expect(await render(runner)).toBe(STOPPED);
});

test('a template that one message keeps busy still renders others', async () => {
  fakeClock();
  const runner = new TemplateRunner(
    `{% if messages[0].content == 'Loop' %}${LOOPS}{% endif %}Done`,
  );
  expect(await overrun(render(runner, 'Loop'))).toBe(STOPPED);
  expect(await render(runner)).toBe('Done');
});

test.for([
  ['{{ range(3) }}{{ range(5, 0, -2) }}{{ range(2, 2) }}', '[0, 1, 2][5, 3, 1][]'],
  ['\nrange(3)', '\nrange(3)'],
  ['{{ range(2000000000) }}', expect.stringContaining('range() is limited to 100000 items')],
])('the template %j', async ([source, result]) => {
  expect(await render(new TemplateRunner(source))).toEqual(result);
});
