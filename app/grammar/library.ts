import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type * as XGrammar from '@mlc-ai/web-xgrammar';

/**
 * Only for a worker thread. The package is marked as a module but holds a UMD bundle, which expects
 * CommonJS's variables and leaves its exports in a global.
 */
export async function loadLibrary(): Promise<typeof XGrammar> {
  const { url } = import.meta;
  Object.assign(globalThis, { require: createRequire(url), ['__filename']: fileURLToPath(url) });
  await import('@mlc-ai/web-xgrammar');
  return (globalThis as unknown as { xgrammar: typeof XGrammar }).xgrammar;
}
