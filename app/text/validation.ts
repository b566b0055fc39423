import { z } from 'zod';
import type { ModelInfo } from '../protocol/models';

/** Far above any real tool schema, and far below what would overflow the stack. */
export const MAX_NESTING = 64;

export const UNSUPPORTED_FIELD = 'This field is not supported';

/** Input that can't be used, whatever the state of the engine or the drives. */
export class InvalidInput extends Error {
  constructor(
    problem: string,
    /** The path of the field at fault, such as `messages[0].role`. */
    readonly field?: string,
  ) {
    super(field ? `${field}: ${problem}` : problem);
  }
}

export type ContextLimit = Pick<ModelInfo, 'name' | 'contextLength'>;

export function overContext(
  tokens: number | string,
  { name, contextLength }: ContextLimit,
): string {
  return `The prompt has ${tokens} tokens; the context of ${name} holds ${contextLength}.`;
}

/** A prompt so long that its tokens were not all counted. */
export class PromptTooLong extends InvalidInput {
  constructor(context: ContextLimit) {
    super(overContext(`more than ${context.contextLength}`, context));
  }
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsDeeper(member, levels - 1));
}

/** Throws one line that names the first field at fault. */
export function parseWith<Shape extends z.ZodType>(shape: Shape, value: unknown): z.output<Shape> {
  if (nestsDeeper(value, MAX_NESTING)) {
    throw new InvalidInput(`The JSON nests more than ${MAX_NESTING} levels deep`);
  }
  const result = shape.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  if (issue.code === 'unrecognized_keys') {
    const field = z.core.toDotPath([...issue.path, issue.keys[0]!]);
    throw new InvalidInput(UNSUPPORTED_FIELD, field);
  }
  throw new InvalidInput(issue.message, z.core.toDotPath(issue.path) || undefined);
}
