import { create } from 'zustand';
import { labelList, TYPED_FILE_TEMPLATE, type AnswerForm } from '../../../app/protocol/answer-form';
import { folderTemplates } from '../../../app/protocol/batch';
import { DEFAULT_SETTINGS, useDraft } from './draft';

export const FIELD_TYPES = {
  text: { label: 'Text', schema: { type: 'string' } },
  number: { label: 'Number', schema: { type: 'number' } },
  integer: { label: 'Whole number', schema: { type: 'integer' } },
  boolean: { label: 'Yes or no', schema: { type: 'boolean' } },
  date: { label: 'Date', schema: { type: 'string', format: 'date' } },
  list: { label: 'List of texts', schema: { type: 'array', items: { type: 'string' } } },
} as const;

export interface FieldDraft {
  name: string;
  type: keyof typeof FIELD_TYPES;
  mayBeEmpty: boolean;
}

export interface AnswerDraft {
  kind: 'text' | 'labels' | 'fields';
  labels: string;
  fields: FieldDraft[];
}

export const NEW_FIELD: FieldDraft = { name: '', type: 'text', mayBeEmpty: false };

export const useAnswerDraft = create<AnswerDraft>(() => ({
  kind: 'text',
  labels: '',
  fields: [NEW_FIELD],
}));

/** Settings that still have the last kind's defaults take this one's. */
export function chooseKind(kind: AnswerDraft['kind']): void {
  const effortFor = (of: AnswerDraft['kind']): typeof DEFAULT_SETTINGS.reasoningEffort =>
    of === 'labels' ? 'none' : DEFAULT_SETTINGS.reasoningEffort;
  const templateFor = (of: AnswerDraft['kind']): string =>
    of === 'text' ? folderTemplates.summary.text : TYPED_FILE_TEMPLATE;
  const last = useAnswerDraft.getState().kind;
  useAnswerDraft.setState({ kind });
  useDraft.setState(({ settings, template }) => ({
    template: template === templateFor(last) ? templateFor(kind) : template,
    settings:
      settings.reasoningEffort === effortFor(last)
        ? { ...settings, reasoningEffort: effortFor(kind) }
        : settings,
  }));
}

/** The form that the draft describes, or what it still lacks. */
export function answerOf({ kind, labels, fields }: AnswerDraft): {
  answer?: AnswerForm;
  problem?: string;
} {
  if (kind === 'text') return {};
  if (kind === 'labels') {
    const { data, error } = labelList.safeParse(labels.split('\n').filter((line) => line.trim()));
    return error ? { problem: error.issues[0]!.message } : { answer: { kind, labels: data } };
  }
  const named = fields
    .map((field) => ({ ...field, name: field.name.trim() }))
    .filter(({ name }) => name);
  const required = named.map(({ name }) => name);
  if (named.length === 0) return { problem: 'Name at least one field.' };
  const twice = required.find((name, index) => required.indexOf(name) < index);
  if (twice) return { problem: `Two fields are named "${twice}".` };
  const properties = Object.fromEntries(
    named.map(({ name, type, mayBeEmpty }) => {
      const { schema } = FIELD_TYPES[type];
      return [name, mayBeEmpty ? { ...schema, type: [schema.type, 'null'] } : schema];
    }),
  );
  return {
    answer: {
      kind: 'schema',
      schema: { type: 'object', properties, required, additionalProperties: false },
    },
  };
}
