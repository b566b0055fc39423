import { z } from 'zod';

const tuning = z.strictObject({
  /** Bytes a second for each drive, by its index; 0 is no cap. Estimates use these rates too. */
  driveCaps: z.array(z.number().nonnegative()).optional(),
  guessExperts: z.boolean().optional(),
  cachedReads: z.boolean().optional(),
  drafts: z.boolean().optional(),
  /** Checks every block of the model's own drafter whole, whatever it costs, and no other draft. */
  wholeBlocks: z.boolean().optional(),
  /** False has a card take the trunk anew on every step, as a Mac must. */
  keepTrunk: z.boolean().optional(),
  /** Wires weights as on a Mac, and stands in for the system's limit. */
  wireLimitBytes: z.number().nonnegative().optional(),
});

/** Switches for benchmarks. None of them changes a result. */
export type Tuning = z.infer<typeof tuning>;

/** `TRIBUTARY_TUNING` holds them as JSON, for benchmarks that drive the command line. */
export function tuningFromEnvironment(): Tuning {
  const text = process.env.TRIBUTARY_TUNING;
  try {
    return text ? tuning.parse(JSON.parse(text)) : {};
  } catch (cause) {
    const fields = Object.keys(tuning.shape).join(', ');
    throw new Error(`TRIBUTARY_TUNING must be JSON with any of ${fields}, not ${text}`, { cause });
  }
}
