import { isObject, type JsonObject } from '../base/json';
import type { AnswerForm, Cell } from '../protocol/answer-form';
import { outcomeOf } from './result';
import type { StoredRequest } from './storage/requests';

export interface AnswerColumn {
  name: string;
  /** Its texts are dates, as 2026-01-31. */
  isDate?: boolean;
}

/** In JSON text: a string, or a number. */
const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** A spreadsheet keeps fifteen digits, so a longer integer, such as an account's, stays text. */
const LONG_INTEGER = /^-?\d{16,}$/;

/** The columns that a job's typed answers fill: for a schema, its top-level properties. */
export function answerColumns(form: AnswerForm | null): AnswerColumn[] {
  if (!form) return [];
  if (form.kind === 'labels') return [{ name: 'label' }, { name: 'probability' }];
  const { schema } = form;
  const parts = [...partsOf(schema, schema)];
  const declared = parts.flatMap(({ properties }) =>
    isObject(properties) ? Object.entries(properties) : [],
  );
  const required = parts.flatMap((part) =>
    Array.isArray(part.required) ? part.required.map(String) : [],
  );
  const dated = declared.filter(([, value]) =>
    [...partsOf(schema, value)].some(({ format }) => format === 'date'),
  );
  const names = new Set([...declared.map(([name]) => name), ...required]);
  return [...names].map((name) => ({ name, isDate: dated.some(([other]) => other === name) }));
}

/** A schema, and all those that describe the same value. */
function partsOf(root: JsonObject, schema: unknown): Set<JsonObject> {
  const parts = new Set([schema].filter(isObject));
  for (const { $ref, allOf, anyOf, oneOf } of parts) {
    const keys = typeof $ref === 'string' ? $ref.split('/').slice(1) : undefined;
    const target = keys?.reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), root);
    for (const part of [target, allOf, anyOf, oneOf].flat().filter(isObject)) parts.add(part);
  }
  return parts;
}

/** One for each column. They are empty unless the request was answered. */
export function answerCells(
  form: AnswerForm | null,
  columns: AnswerColumn[],
  request: StoredRequest,
): Cell[] {
  if (!form || request.status !== 200) return columns.map(() => null);
  const { answer, probability } = outcomeOf(request);
  if (form.kind === 'labels') return [answer.trim(), probability];
  const fields: unknown = JSON.parse(
    answer.replace(SCALAR, (text) => (LONG_INTEGER.test(text) ? `"${text}"` : text)),
  );
  return columns.map(({ name }) => {
    const value = isObject(fields) && Object.hasOwn(fields, name) ? fields[name] : null;
    return value instanceof Object ? JSON.stringify(value) : (value as Cell);
  });
}
