import { LRUCache } from 'lru-cache';
import { MAX_BODY_LENGTH } from '../../completion/openai-request';
import { InvalidInput } from '../../text/validation';
import { ApiError, notFound } from '../errors';
import type { Item, ResponsesBody } from './request';

const MAX_RESPONSES = 1000;
const MAX_CHARACTERS = 64e6;

export interface ResponseObject {
  id: string;
  output: (Item & { id: string })[];
}

interface Stored {
  /** All that came before its output. */
  input: Item[];
  response: ResponseObject;
}

/** Recent responses, which later requests may refer to. They are only in memory. */
export class StoredResponses {
  private readonly items = new Map<string, { item: Item; characters: number }>();
  private readonly responses = new LRUCache<string, Stored>({
    max: MAX_RESPONSES,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (stored) => JSON.stringify(stored).length,
    onInsert: ({ response }) => {
      for (const item of response.output) {
        this.items.set(item.id, { item, characters: JSON.stringify(item).length });
      }
    },
    dispose: ({ response }) => {
      for (const { id } of response.output) this.items.delete(id);
    },
  });

  add(input: Item[], response: ResponseObject): void {
    this.responses.set(response.id, { input, response });
  }

  get(id: string): ResponseObject {
    const stored = this.responses.get(id);
    if (!stored) throw notFound('response', id);
    return stored.response;
  }

  delete(id: string): void {
    this.responses.delete(this.get(id).id);
  }

  forgetAll(): void {
    this.responses.clear();
  }

  /** A request's whole conversation. */
  resolve({ previous_response_id: previousId, input }: ResponsesBody): Item[] {
    const previous = previousId ? this.responses.get(previousId) : undefined;
    if (previousId && !previous)
      throw gone('previous_response', previousId, 'previous_response_id');
    let characters = 0;
    const own = input.map((given, index) => {
      if (given.type !== 'item_reference') return given;
      const found = this.items.get(given.id);
      if (!found) throw gone('item', given.id, `input[${index}].id`);
      if ((characters += found.characters) <= MAX_BODY_LENGTH) return found.item;
      throw new InvalidInput(
        `The items are over the limit of ${MAX_BODY_LENGTH / 1e6} MB`,
        'input',
      );
    });
    return previous ? [...previous.input, ...previous.response.output, ...own] : own;
  }
}

function gone(kind: string, id: string, field: string): ApiError {
  const message =
    `${field}: "${id}" is not known. Only recent responses are stored, and only until Tributary ` +
    'quits: send the whole conversation as input.';
  return new ApiError(400, `${kind}_not_found`, message, field);
}
