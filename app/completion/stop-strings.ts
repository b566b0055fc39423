/** Cuts streamed text at the first stop string, holding back what may be the start of one. */
export class StopStrings {
  /** The one that was met. */
  matched: string | null = null;
  private held = '';

  constructor(private readonly stops: readonly string[]) {}

  /** Returns the text that is now known to stand before any stop string. */
  push(addition: string): string {
    if (this.matched) return '';
    const text = this.held + addition;
    const found = this.stops.filter((stop) => text.includes(stop));
    this.matched = found.sort((a, b) => text.indexOf(a) - text.indexOf(b))[0] ?? null;
    const cut = this.matched ? text.indexOf(this.matched) : this.partialMatch(text);
    this.held = this.matched ? '' : text.slice(cut);
    return text.slice(0, cut);
  }

  flush(): string {
    const { held } = this;
    this.held = '';
    return held;
  }

  private partialMatch(text: string): number {
    let at = 0;
    while (at < text.length && !this.stops.some((stop) => stop.startsWith(text.slice(at)))) at++;
    return at;
  }
}
