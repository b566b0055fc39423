import { errorMessage } from '../../protocol/messages';
import { InvalidInput, MAX_NESTING } from '../../text/validation';

const MAX_CONTAINERS = 200_000;
/** A prompt of token ids may fill the longest context. */
const MAX_VALUES = 1_100_000;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Checks the nesting before parsing, as parsing megabytes of brackets would block the process. */
function checkStructure(json: string): void {
  let [depth, containers, values, inString] = [0, 0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === '\\' ? 1 : 0;
    else if (character === ',') checkCount(++values, MAX_VALUES, 'values');
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{') {
      checkCount(++depth, MAX_NESTING, 'levels of nesting');
      checkCount(++containers, MAX_CONTAINERS, 'objects and lists');
    }
  }
}

function checkCount(count: number, limit: number, what: string): void {
  if (count > limit) throw new Error(`it has more than ${limit.toLocaleString('en')} ${what}`);
}

export function parseJsonBody(bytes: Buffer): unknown {
  if (bytes.length === 0) return undefined;
  try {
    const json = utf8.decode(bytes);
    checkStructure(json);
    return JSON.parse(json);
  } catch (error) {
    throw new InvalidInput(`The body cannot be read as JSON: ${errorMessage(error)}`);
  }
}
