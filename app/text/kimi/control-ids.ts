import { join } from 'node:path';
import { z } from 'zod';
import { readSettings } from '../files';

export interface ControlIds {
  open: number;
  close: number;
  separator: number;
  endOfMessage: number;
}

const tokenizerConfig = z.object({
  added_tokens_decoder: z.record(z.string(), z.object({ content: z.string() })).default({}),
});

export async function readControlIds(folder: string): Promise<ControlIds> {
  const name = 'tokenizer_config.json';
  const tokens = Object.entries(
    (await readSettings(folder, name, tokenizerConfig)).added_tokens_decoder,
  );
  const idOf = (spelling: string): number => {
    const found = tokens.find(([, token]) => token.content === spelling);
    if (!found) throw new Error(`${join(folder, name)} is missing or lacks the token ${spelling}`);
    return Number(found[0]);
  };
  return {
    open: idOf('<|open|>'),
    close: idOf('<|close|>'),
    separator: idOf('<|sep|>'),
    endOfMessage: idOf('<|end_of_msg|>'),
  };
}
