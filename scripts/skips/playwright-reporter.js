import { reportSkipped } from './rule.js';

export default class FailOnSkips {
  onBegin(config, suite) {
    this.suite = suite;
  }

  onEnd() {
    const skipped = this.suite
      .allTests()
      .filter((test) => test.outcome() === 'skipped')
      .map((test) => ({ name: test.title, reason: test.annotations.at(-1)?.description }));
    return reportSkipped(skipped) ? { status: 'failed' } : undefined;
  }

  printsToStdio() {
    return false;
  }
}
