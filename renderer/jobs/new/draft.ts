import { create } from 'zustand';
import {
  folderTemplates,
  PART_CHARACTERS,
  requestSettings,
  type Inspection,
  type JobSpecInput,
  type RequestSettings,
  type Schedule,
  type SourceKind,
} from '../../../app/protocol/batch';
import type { CallInput } from '../../../app/protocol/client';
import type { Device } from '../../../app/protocol/gpu';
import { client } from '../../shared/client';

type InputChoice = CallInput<'batch.inspect'>;

export interface Draft {
  /** Choosing the same path again, perhaps after correcting it, checks it again. */
  input?: Inspection & InputChoice & { chosenAt: number };
  model?: string;
  device?: Device;
  name: string;
  template: string;
  include: string;
  exclude: string;
  partCharacters?: number;
  asSource: boolean;
  fresh?: boolean;
  /** A number that is left out takes its default. */
  settings: Partial<RequestSettings>;
  schedule: Schedule;
}

export const DEFAULT_SETTINGS = requestSettings.parse({});

/** Outlives the form, so that a look at another screen loses nothing. */
export const useDraft = create<Draft>(() => ({
  name: '',
  template: '',
  include: '',
  exclude: '',
  partCharacters: PART_CHARACTERS,
  asSource: false,
  settings: DEFAULT_SETTINGS,
  schedule: { deadline: null, hours: null, mainsOnly: false },
}));

function firstTemplate(kind: SourceKind, fields: string[]): string {
  if (kind === 'folder' || kind === 'document') return folderTemplates.summary.text;
  const prompt = fields.length === 1 ? fields[0] : fields.find((name) => /^prompt$/i.test(name));
  return prompt ? `{{${prompt}}}` : fields.map((name) => `${name}: {{${name}}}`).join('\n');
}

/** A template that was written for the same fields is kept. */
export async function chooseInput(
  path: string | undefined,
  { encoding, sheet }: Omit<InputChoice, 'path'> = {},
): Promise<void> {
  if (!path) return;
  const found = await client.call('batch.inspect', { path, encoding, sheet });
  const { kind, fields } = found;
  useDraft.setState(({ input }) => ({
    input: { ...found, path, encoding, sheet, chosenAt: Date.now() },
    ...(String(input?.fields) !== String(fields) && {
      template: firstTemplate(kind, fields),
      asSource: false,
    }),
  }));
}

/** Commas part the patterns, except within braces, as in `*.{c,h}`. */
function patterns(text: string): string[] {
  return text
    .split(/,(?![^{]*\})/)
    .map((pattern) => pattern.trim())
    .filter(Boolean);
}

export function specOf(draft: Draft, model: string): JobSpecInput | undefined {
  const { input, template, partCharacters, asSource, settings, schedule } = draft;
  if (!input) return undefined;
  const { path, kind, encoding, sheet } = input;
  const [include, exclude] = [patterns(draft.include), patterns(draft.exclude)];
  return {
    model,
    source: { kind, path, template, include, exclude, partCharacters, asSource, encoding, sheet },
    settings,
    schedule,
    fresh: draft.fresh,
    limits: { device: draft.device },
  };
}
