import { arrayToLines } from '../../documents/read';
import type { Input, InputItem, Reading, SourceOf } from './input';
import { batchLines } from './json-lines';
import { naming, readInputFile } from './text-file';

export async function readOpenAi(
  { path, encoding }: SourceOf<'openai'>,
  { errors, signal }: Reading,
): Promise<Input> {
  const text = await readInputFile(path, encoding);
  const lines = text.trimStart().startsWith('[')
    ? batchLines(path, await arrayToLines(text, signal).catch(naming(path)), errors, 'item')
    : batchLines(path, text, errors);
  function* items(): Generator<InputItem> {
    for (const { customId, origin, fields } of lines) {
      const { method = 'POST', url, body } = fields;
      const posts = typeof method === 'string' && method.trim().toUpperCase() === 'POST';
      const problem = posts ? undefined : 'method must be "POST".';
      yield { customId, origin, cells: [], url, body, problem };
    }
  }
  return { columns: [], items: items() };
}
