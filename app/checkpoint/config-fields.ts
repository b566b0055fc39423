import { z } from 'zod';

/** Far above any released model, and low enough that a wrong config is refused at once. */
export const width = z.int().min(1).max(1_048_576);
export const layerCount = z.int().min(1).max(1024);
export const expertCount = z.int().min(1).max(8192);
export const contextLength = z.int().min(1);
export const positive = z.number().positive();
export const tokenIds = z.union([z.int().min(0), z.array(z.int().min(0))]).nullish();

export const NOT_IMPLEMENTED = 'this setting is not implemented';

export function unsupported(field: string, value: unknown, reason: string): Error {
  return new Error(`${field} is ${JSON.stringify(value)?.slice(0, 200) ?? 'missing'}: ${reason}`);
}

/** Reports the first field that the schema refuses, with its value. */
export function readFields<Schema extends z.ZodType>(
  schema: Schema,
  json: unknown,
): z.output<Schema> {
  const result = schema.safeParse(json, { reportInput: true });
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  const { path, input, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    const [name = ''] = issue.keys;
    throw unsupported([...path, name].join('.'), issue.input?.[name], NOT_IMPLEMENTED);
  }
  const reason = message.replace(/^Invalid (input|option): /, '').toLowerCase();
  throw unsupported(path.join('.') || 'its content', input, reason);
}

/** Says which file a refused field is in. */
export function inFile<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    throw new Error(`Unsupported ${file}: ${(cause as Error).message}`, { cause });
  }
}
