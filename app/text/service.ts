import type { HostContext, Service } from '../base/context';
import type { ModelsService } from '../models/service';
import type { textCalls } from '../protocol/text';
import { alwaysReasons, loadInstalledText } from './load';
import type { ModelText } from './model-text';

export interface TextService extends Service<typeof textCalls> {
  /** An installed model's tokenizer and chat format, loaded on first use. */
  forModel(name: string): Promise<ModelText>;
  /** `ModelText.reasons`, without the seconds that a tokenizer takes to load where it can. */
  reasons(name: string): Promise<boolean>;
}

export function startText(
  context: HostContext,
  { models }: { models: ModelsService },
): TextService {
  const loaded = new Map<string, { revision: string; text: Promise<ModelText> }>();
  const stopListening = context.on('models.changed', (installed) => {
    for (const name of loaded.keys()) {
      if (!installed.some((model) => model.name === name)) loaded.delete(name);
    }
  });

  async function forModel(name: string): Promise<ModelText> {
    const model = models.get(name);
    const { revision } = model;
    if (loaded.get(name)?.revision !== revision) {
      const text = models.textFolder(name).then((folder) => loadInstalledText(folder, model));
      loaded.set(name, { revision, text });
      // The drive may be back, or repaired, by the next call.
      text.catch(() => loaded.delete(name));
    }
    return loaded.get(name)!.text;
  }

  return {
    handlers: {},
    stop: () => Promise.resolve(stopListening()),
    forModel,
    reasons: async (name) =>
      alwaysReasons(models.get(name).modelType) || (await forModel(name)).reasons,
  };
}
