import { InvalidArgumentError } from 'commander';
import { parse } from 'csv-parse/sync';
import { isObject, parseJson } from '../../base/json';
import { readInputFile } from '../../batch/inputs/text-file';
import { labelList, type AnswerForm } from '../../protocol/answer-form';
import { errorMessage } from '../../protocol/messages';

/** A line of CSV, so that a label with a comma can be given in quotes. */
export function parseLabels(text: string): string[] {
  let cells: string[];
  try {
    cells = parse(text, { trim: true, relax_quotes: true, relax_column_count: true }).flat();
  } catch (error) {
    throw new InvalidArgumentError(errorMessage(error));
  }
  const { data, error } = labelList.safeParse(cells);
  if (error) throw new InvalidArgumentError(error.issues[0]!.message);
  return data;
}

export async function answerFormOf(options: {
  labels?: string[];
  schema?: string;
}): Promise<AnswerForm | undefined> {
  const { labels, schema: path } = options;
  if (path === undefined) return labels && { kind: 'labels', labels };
  const schema = parseJson(Buffer.from(await readInputFile(path)), path);
  if (!isObject(schema)) throw new Error(`${path} is not a JSON Schema: expected an object.`);
  return { kind: 'schema', schema };
}
