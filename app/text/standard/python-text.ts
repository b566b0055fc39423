const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function repr(value: unknown): string {
  if (typeof value !== 'string') return pythonText(value);
  const quote = value.includes("'") && !value.includes('"') ? '"' : "'";
  const escaped = value.replace(/[\\\n\r\t]/g, (character) => ESCAPES[character]!);
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

/** What Python's `str` makes of a template's value, and so what the model saw in training. */
export function pythonText(value: unknown): string {
  if (value === undefined) return '';
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  if (Array.isArray(value)) return `[${value.map(repr).join(', ')}]`;
  const members = Object.entries(value).map(([key, member]) => `${repr(key)}: ${repr(member)}`);
  return `{${members.join(', ')}}`;
}
