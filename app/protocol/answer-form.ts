import { z } from 'zod';

const MAX_LABELS = 1000;
const MAX_LABEL_LENGTH = 200;

export const labelList = z
  .array(
    z
      .string()
      .trim()
      .min(1, 'A label is empty.')
      .max(MAX_LABEL_LENGTH, `A label is longer than ${MAX_LABEL_LENGTH} characters.`),
  )
  .min(2, 'Give at least two labels.')
  .max(MAX_LABELS, `Give at most ${MAX_LABELS} labels.`)
  .refine((labels) => new Set(labels).size === labels.length, 'A label is given twice.');

/** What a typed answer must be: one of some labels, or JSON that satisfies a JSON Schema. */
export const answerForm = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('labels'), labels: labelList }),
  z.object({ kind: z.literal('schema'), schema: z.record(z.string(), z.unknown()) }),
]);
export type AnswerForm = z.output<typeof answerForm>;

/** A typed answer's value in one column. */
export type Cell = string | number | boolean | null;

/** For files, in place of a request for a summary: the form says what is wanted. */
export const TYPED_FILE_TEMPLATE = 'File: {{path}}\n\n{{content}}';
