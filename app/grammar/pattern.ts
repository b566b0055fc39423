import { RegExpParser, type AST } from '@eslint-community/regexpp';
import { either, literal, repeat, sequence, type Expression } from './ebnf';

/** The library's classes hold only ASCII, so other characters are listed, or all let in. */
const MAX_LISTED = 1000;
/** As `.` and `\S` do, a class may leave out a few and still count as having them all. */
const MAX_LEFT_OUT = 32;
const NON_ASCII = String.raw`[^\0-\x7f]`;
const SURROGATES = { first: 0xd800, count: 0x800 };

const YEAR = String.raw`[1-9]\d{3}`;
const FOURTH = '(0[48]|[2468][048]|[13579][26])';
const LEAP_YEAR = String.raw`([1-9]\d${FOURTH}|([2468][048]|[13579][26])00)`;
const DAY = String.raw`(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31`;
const DATE = `(${YEAR}-(${DAY})|${LEAP_YEAR}-02-29)`;
const CLOCK = String.raw`([01]\d|2[0-3]):[0-5]\d`;
const TIME = String.raw`${CLOCK}:[0-5]\d(\.\d{1,9})?(Z|[+-]${CLOCK})`;
const NAME = '[a-zA-Z0-9]{1,30}(-[a-zA-Z0-9]{1,15}){0,2}';
const HOST = String.raw`${NAME}(\.${NAME}){0,3}`;
/** At most 64 characters, with up to four dots. */
const MAILBOX = String.raw`[\w+-]{1,64}|[\w+-]{1,31}\.[\w+-]{1,32}|[\w+-]{1,12}(\.[\w+-]{1,12}){2,4}`;
const OCTET = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;

/** The formats that can be enforced. */
export const FORMATS = new Map([
  ['date', DATE],
  ['time', TIME],
  ['date-time', `${DATE}T${TIME}`],
  ['email', String.raw`(${MAILBOX})@${NAME}\.${HOST}`],
  ['hostname', HOST],
  ['ipv4', String.raw`${OCTET}(\.${OCTET}){3}`],
  [
    'uri',
    String.raw`[a-z]{2,10}://${HOST}(:\d{1,5})?([/?]([\w.~!$&'()*+,;=:@/?-]|%[0-9A-F]{2})*)?(#[\w./-]*)?`,
  ],
  ['uuid', '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'],
]);

export interface Lengths {
  min: number;
  max: number;
}

/**
 * The insides of JSON strings that match. Throws if the pattern is not valid or can't be enforced.
 * The lengths are enforced if the pattern is one repeated class.
 */
export function patternText(source: string, lengths: Lengths): Expression {
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true });
  const limited = lengths.min > 0 || lengths.max < Infinity;
  return either(
    pattern.alternatives.map((alternative) => {
      const [only, ...others] = alternative.elements.filter((part) => !isAnchor(part));
      const isClass = only?.type === 'Quantifier' && only.element.type.startsWith('Character');
      if (limited && isClass && others.length === 0) {
        const [min, max] = [Math.max(only.min, lengths.min), Math.min(only.max, lengths.max)];
        return repeat(expressionOf(only.element), min, max);
      }
      const margin = (kind: string): string => (anchors(alternative, kind) ? '""' : 'character*');
      return sequence([margin('start'), expressionOf(alternative), margin('end')]);
    }),
  );
}

function isAnchor(node: AST.Node): node is AST.EdgeAssertion {
  return node.type === 'Assertion' && (node.kind === 'start' || node.kind === 'end');
}

function anchors(node: AST.Node, kind: string): boolean {
  if (node.type === 'Quantifier') return anchors(node.element, kind);
  if (node.type === 'Alternative') return node.elements.some((part) => anchors(part, kind));
  if ('alternatives' in node) return node.alternatives.some((part) => anchors(part, kind));
  return isAnchor(node) && node.kind === kind;
}

function expressionOf(node: AST.Node): Expression {
  switch (node.type) {
    case 'Alternative':
      return sequence(node.elements.filter((part) => !isAnchor(part)).map(expressionOf));
    case 'Group':
    case 'CapturingGroup':
      return either(node.alternatives.map(expressionOf));
    case 'Quantifier':
      return repeat(expressionOf(node.element), node.min, node.max);
    case 'Character':
      return inJson(String.fromCodePoint(node.value));
    case 'CharacterClass':
    case 'CharacterSet':
      return characterClass(node.raw);
    default:
      throw new Error(`${node.raw} can't be enforced`);
  }
}

const inJson = (character: string): string => literal(JSON.stringify(character).slice(1, -1));

function characterClass(source: string): Expression {
  const members = new RegExp(source, 'u');
  const plain: string[] = [];
  const listed: string[] = [];
  let nonAscii = 0;
  for (let code = 0; code <= 0xffff; code++) {
    if (code === SURROGATES.first) code += SURROGATES.count;
    const character = String.fromCharCode(code);
    if (!members.test(character)) continue;
    if (code > 0x7f) nonAscii++;
    if (code >= 0x20 && code <= 0x7f && !'"\\'.includes(character)) {
      plain.push(`\\u${code.toString(16).padStart(4, '0')}`);
    } else if (code > 0x7f || '"\\\n\t'.includes(character)) listed.push(character);
  }
  const hasAll = nonAscii >= 0x10000 - 0x80 - SURROGATES.count - MAX_LEFT_OUT;
  if (!hasAll && nonAscii > MAX_LISTED) throw new Error(`${source} has too many characters`);
  return either([
    plain.length > 0 ? `[${plain.join('')}]` : null,
    hasAll ? NON_ASCII : null,
    ...listed.filter((character) => !hasAll || character < '\x80').map(inJson),
  ]);
}
