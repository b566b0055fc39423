import { create } from 'zustand';
import { AUDIT_MAX_TOKENS } from '../../../app/protocol/audit';
import {
  folderTemplates,
  PART_CHARACTERS,
  readsAsSource,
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
  findings?: boolean;
  since?: string;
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
  useDraft.setState(({ input, findings }) => ({
    input: { ...found, path, encoding, sheet, chosenAt: Date.now() },
    ...((String(input?.fields) !== String(fields) || (findings && kind !== 'folder')) && {
      template: firstTemplate(kind, fields),
      asSource: false,
      findings: false,
    }),
  }));
}

export function isAudit({ input, findings }: Draft): boolean {
  return input?.kind === 'folder' && findings === true;
}

/** A token limit that is still the last template's default becomes this one's. */
export function chooseTemplate(template: string): void {
  const findings = template === folderTemplates.findings.text;
  const limitFor = (audit = false): number =>
    audit ? AUDIT_MAX_TOKENS : DEFAULT_SETTINGS.maxTokens;
  useDraft.setState(({ settings, findings: before }) => ({
    template,
    findings,
    asSource: readsAsSource({ template }),
    settings:
      settings.maxTokens === limitFor(before)
        ? { ...settings, maxTokens: limitFor(findings) }
        : settings,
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
    source: {
      kind,
      path,
      template,
      include,
      exclude,
      partCharacters,
      asSource,
      encoding,
      sheet,
      findings: draft.findings,
      since: draft.since?.trim() || undefined,
    },
    settings,
    schedule,
    fresh: draft.fresh,
    limits: { device: draft.device },
  };
}
