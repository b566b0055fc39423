import { join } from 'node:path';
import { documentText } from '../../documents/document';
import { COLUMNS, FOLDER_FIELDS, keepChanged, listFiles, openFiles } from '../inputs/folder';
import { changeTimes } from '../inputs/git';
import { note, type Input, type InputItem, type Reading, type SourceOf } from '../inputs/input';
import { splitOnLines, type Part } from '../inputs/split';
import { compileTemplate } from '../inputs/template';
import type { JobRequest } from '../storage/requests';
import { excluder, saysItIsGenerated } from './exclusions';
import { GROUP_FILES, groupFiles } from './grouping';
import { numberedCode } from './numbered-code';

interface Excerpt extends Part {
  name: string;
  isWhole: boolean;
}

const spanOf = ({ firstLine, lastLine }: Part): string => `${firstLine}-${lastLine}`;

export function filesOf({ cells }: Pick<JobRequest, 'cells'>): string[] {
  return cells[0]!.split('\n');
}

/** A request for each large file or part of one, and for each group of small files. */
export async function readAudit(
  source: SourceOf<'folder'>,
  output: string | undefined,
  reading: Reading,
): Promise<Input> {
  const fill = compileTemplate(source.template, FOLDER_FIELDS);
  const texts = await readSource(source, output, reading);
  const names = [...texts.keys()];
  const times = await changeTimes(source.path, names);
  const changed = new Set(await keepChanged(source, names));
  // Files are grouped before any is passed over, so the requests are those of a whole audit.
  const wanted = shareOut(texts, source.partCharacters).filter((excerpts) =>
    excerpts.some(({ name }) => changed.has(name)),
  );
  const items = wanted.map((excerpts): InputItem => {
    const [first, ...others] = excerpts as [Excerpt, ...Excerpt[]];
    const id = first.isWhole ? first.name : `${first.name}:${spanOf(first)}`;
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    const cells = [excerpts.map(({ name }) => name).join('\n'), excerpts.map(spanOf).join('\n')];
    const code = excerpts.map((excerpt) => numberedCode(excerpt.name, excerpt)).join('\n');
    return {
      customId: id + more,
      origin: join(source.path, first.name) + (more || `, line ${first.firstLine}`),
      cells,
      prompt: fill([...cells, code]),
      changedAt: Math.max(...excerpts.map(({ name }) => times.get(name)!)),
    };
  });
  return { columns: COLUMNS, items };
}

async function readSource(
  source: SourceOf<'folder'>,
  output: string | undefined,
  reading: Reading,
): Promise<Map<string, string>> {
  const exclusionOf = excluder(source.include);
  const names: string[] = [];
  const exclusions = new Set<string>();
  for (const name of await listFiles(source, output)) {
    const exclusion = name.includes('\n') ? `${name}: a line break in its name` : exclusionOf(name);
    if (exclusion) exclusions.add(exclusion);
    else names.push(name);
  }
  const texts = new Map<string, string>();
  for await (const { name, document } of await openFiles(source, names, reading)) {
    const text = documentText(document).trimEnd();
    if (!text) note(reading.skipped, `${name}: empty`);
    else if (saysItIsGenerated(text) && !source.include.includes(name))
      exclusions.add(`${name}: generated`);
    else texts.set(name, text);
  }
  for (const exclusion of exclusions) note(reading.skipped, exclusion);
  return texts;
}

/** What each request holds, in the order of the paths. */
function shareOut(texts: Map<string, string>, limit: number): Excerpt[][] {
  const excerptsOf = (name: string): Excerpt[] => {
    const parts = [...splitOnLines(texts.get(name)!, limit)];
    return parts.map((part) => ({ ...part, name, isWhole: parts.length === 1 }));
  };
  const isSmall = (name: string): boolean => texts.get(name)!.length <= limit / GROUP_FILES;
  const names = [...texts.keys()];
  const groups = new Map(groupFiles(names.filter(isSmall)).map((group) => [group[0], group]));
  return names.flatMap((name) => {
    if (!isSmall(name)) return excerptsOf(name).map((excerpt) => [excerpt]);
    const group = groups.get(name);
    return group ? [group.flatMap(excerptsOf)] : [];
  });
}
