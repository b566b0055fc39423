import type { Listing } from '../../protocol/batch';
import { noteError } from './input';
import { filledLines } from './text-file';

export interface BatchLine {
  customId: string;
  origin: string;
  fields: Record<string, unknown>;
}

/** The lines of an OpenAI Batch file, input or output: objects with a `custom_id` of their own. */
export function* batchLines(
  path: string,
  text: string,
  errors: Listing,
  unit: 'line' | 'item' = 'line',
): Generator<BatchLine> {
  const firstUse = new Map<string, number>();
  for (const { number, line } of filledLines(text)) {
    const origin = `${path}, ${unit} ${number}`;
    try {
      const fields = parseObject(line, unit);
      const customId = fields.custom_id;
      if (typeof customId !== 'string' || !customId) {
        throw new Error('custom_id must be a string that is not empty.');
      }
      if (firstUse.has(customId)) {
        const quoted = JSON.stringify(customId);
        throw new Error(
          `custom_id ${quoted} is already used on ${unit} ${firstUse.get(customId)}.`,
        );
      }
      firstUse.set(customId, number);
      yield { customId, origin, fields };
    } catch (error) {
      noteError(errors, `${origin}: ${(error as Error).message}`);
    }
  }
}

function parseObject(line: string, unit: string): Record<string, unknown> {
  const rule = `Each ${unit} must be one JSON object`;
  if (!line.startsWith('{')) throw new Error(`${rule}; this one starts "${line.slice(0, 20)}".`);
  try {
    return JSON.parse(line) as Record<string, unknown>;
  } catch (cause) {
    throw new Error(`${rule}: ${(cause as Error).message}.`, { cause });
  }
}
