/** CI that has the reference files can run every test, so a skip there hides a fault. */
export const skipsFail = Boolean(process.env.CI && process.env.TRIBUTARY_REFERENCE);

/** Prints the tests that were skipped, and says whether there were any. */
export function reportSkipped(tests) {
  for (const { name, reason = 'no reason given' } of tests) {
    console.error(`No test may skip in this CI, but "${name}" did: ${reason}`);
  }
  return tests.length > 0;
}
