/** A count for a dear test: `usual`, or `thorough` where `TRIBUTARY_THOROUGH` is set. */
export function testCount(usual: number, thorough: number): number {
  return process.env.TRIBUTARY_THOROUGH ? thorough : usual;
}
