/** Pieces of the grammar library's notation. Null stands for a piece that no text matches. */
export type Expression = string | null;

export function literal(text: string): string {
  return JSON.stringify(text);
}

export function either(choices: readonly Expression[]): Expression {
  const possible = choices.filter((choice) => choice !== null);
  return possible.length > 0 ? `(${possible.join(' | ')})` : null;
}

export function sequence(parts: readonly Expression[]): Expression {
  return parts.includes(null) ? null : parts.join(' ') || '""';
}

export function repeat(part: Expression, min: number, max: number): Expression {
  if (min > max) return null;
  if (part === null || max === 0) return min === 0 ? '""' : null;
  if (max === Infinity && min === 0) return `(${part})*`;
  return `(${part}){${min},${max === Infinity ? '' : max}}`;
}

/**
 * JSON on one line, spaced as models most often write it. `text` is the rest of a string; it is
 * written as a recursion with a look-ahead because the library then works its masks out in advance.
 */
export const JSON_RULES = String.raw`
hex ::= [0-9a-fA-F]
unit ::= [0-9a-cA-CeEfF] hex hex hex | [dD] [0-7] hex hex | [dD] [89abAB] hex hex "\\u" [dD] [c-fC-F] hex hex
escape ::= "\\" (["\\/bfnrt] | "u" unit)
character ::= [^\0-\x1f"\\] | escape
text ::= ("\"" | [^\0-\x1f"\\] text | escape text) (= [,}\]:])
string ::= "\"" text
integer ::= "0" | "-"? [1-9] [0-9]*
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+-]? [0-9] [0-9]?)?
boolean ::= "true" | "false"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | "null" | array | object
`;
