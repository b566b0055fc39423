import type { Input, InputItem, SourceOf } from './input';
import { compileTemplate } from './template';
import { filledLines, readInputFile } from './text-file';

export const LINE_FIELDS = ['line'];

export async function readLines({ path, template, encoding }: SourceOf<'lines'>): Promise<Input> {
  const fill = compileTemplate(template, LINE_FIELDS);
  const text = await readInputFile(path, encoding);
  function* items(): Generator<InputItem> {
    let count = 0;
    for (const { number, line } of filledLines(text)) {
      const cells = [line.normalize()];
      const origin = `${path}, line ${number}`;
      yield { customId: `prompt-${++count}`, origin, cells, prompt: fill(cells) };
    }
  }
  return { columns: LINE_FIELDS, items: items() };
}
