import { compileTemplate } from './jinja';

export interface TemplateRequest {
  source: string;
  variables: Record<string, unknown>;
  /** The time, in ms, for templates that state the date. */
  now: number;
}

const DATE_FIELDS: Record<string, Intl.DateTimeFormatOptions> = {
  Y: { year: 'numeric' },
  m: { month: '2-digit' },
  b: { month: 'short' },
  B: { month: 'long' },
  d: { day: '2-digit' },
  A: { weekday: 'long' },
};
const dateFormats = new Map<string, Intl.DateTimeFormat>();

function formatDate(pattern: string, time: number): string {
  return pattern.replace(/%([YmbBdA])/g, (_, field: string) => {
    if (!dateFormats.has(field)) {
      dateFormats.set(field, new Intl.DateTimeFormat('en-US', DATE_FIELDS[field]));
    }
    return dateFormats.get(field)!.format(time);
  });
}

/** The limit of Jinja's sandbox. One huge array ends the whole process, whatever a thread's limits. */
const MAX_RANGE = 100_000;

function boundedRange(first: number, second?: number, step = 1): number[] {
  const [start, stop] = second === undefined ? [0, first] : [first, second];
  const length = Math.ceil((stop - start) / step);
  if (step === 0) throw new Error('range() step must not be zero');
  if (length > MAX_RANGE) throw new Error(`range() is limited to ${MAX_RANGE} items`);
  return Array.from({ length }, (_, index) => start + index * step);
}

function raise(message: string): never {
  throw new Error(message);
}

let last: { source: string; fill: ReturnType<typeof compileTemplate> } | undefined;

/** Throws if the template is not Jinja. */
export function render({
  source,
  variables,
  now,
}: TemplateRequest): { text: string } | { refusal: string } {
  if (last?.source !== source) last = { source, fill: compileTemplate(source) };
  try {
    const functions = {
      raise_exception: raise,
      range: boundedRange,
      strftime_now: (pattern: string) => formatDate(pattern, now),
    };
    return { text: last.fill({ ...variables, ...functions }) };
  } catch (error) {
    return { refusal: (error as Error).message };
  }
}
