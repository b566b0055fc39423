import { reportSkipped } from './rule.js';

export default class FailOnSkips {
  onTestRunEnd(modules) {
    const skipped = modules
      .flatMap((module) => [...module.children.allTests('skipped')])
      .map((test) => ({ name: test.fullName, reason: test.result().note }));
    if (reportSkipped(skipped)) process.exitCode = 1;
  }
}
