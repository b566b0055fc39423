/** Totals since the process started. */
export interface Totals {
  promptTokens: number;
  generatedTokens: number;
  steps: number;
  stateBytesWritten: number;
}
