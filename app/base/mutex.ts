/** Runs tasks one at a time, in the order they came. A task that fails does not stop the next. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(task);
    this.last = result.catch(() => {});
    return result;
  }

  /** Resolves once the tasks given so far have ended. Never rejects. */
  async idle(): Promise<void> {
    await this.last;
  }
}
