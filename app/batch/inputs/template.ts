const FIELD = /\\?\{\{([^{}\n]+)\}\}/g;
const BROKEN_FIELD = /(?<!\\)\{\{([^{}\n]*\n[^{}]*)\}\}/g;

/** A column's name as it can stand between braces. */
export function fieldName(name: string): string {
  return name.replace(/[\s{}]+/g, ' ').trim();
}

/** Names match whatever their letter case, spacing or way of writing accents. */
export function fieldKey(name: string): string {
  return fieldName(name.normalize('NFKC')).toLowerCase();
}

/** Braces around several lines are a field if they hold one of the names, and otherwise text. */
export function joinBrokenFields(template: string, names: string[]): string {
  return template.replace(BROKEN_FIELD, (whole, name: string) =>
    names.map(fieldKey).includes(fieldKey(name)) ? `{{${fieldName(name)}}}` : whole,
  );
}

/** The names in `{{name}}`. A backslash before the braces makes them plain text. */
export function templateFields(template: string): string[] {
  const fields = [...template.matchAll(FIELD)].filter(([whole]) => !whole.startsWith('\\'));
  if (fields.length === 0) {
    throw new Error('The template has no {{field}}, so every prompt would be the same.');
  }
  return [...new Set(fields.map(([, name]) => fieldKey(name!)))];
}

/** Returns what fills the template from one value for each name. Values are never searched. */
export function compileTemplate(template: string, names: string[]): (values: string[]) => string {
  const keys = names.map(fieldKey);
  for (const field of templateFields(template)) {
    if (keys.includes(field)) continue;
    const known = names.map((name) => `{{${name}}}`).join(', ');
    throw new Error(`The template's {{${field}}} is not one of ${known}.`);
  }
  const text = template.replace(/\r\n?/g, '\n');
  return (values) =>
    text.replace(FIELD, (whole, name: string) =>
      whole.startsWith('\\') ? whole.slice(1) : values[keys.indexOf(fieldKey(name))]!,
    );
}
