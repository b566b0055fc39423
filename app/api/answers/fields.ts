import { z } from 'zod';

export const ignored = z.unknown().optional();

/** A list of blocks, for which a string stands as one block of text. An error names the block. */
export function blocksOf<Block extends z.ZodType>(
  textType: string,
  block: Block,
): z.ZodType<z.output<Block>[]> {
  return z.preprocess(
    (given) => (typeof given === 'string' ? [{ type: textType, text: given }] : given),
    z.array(block, 'Expected text or a list'),
  );
}
