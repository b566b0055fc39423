import { KIMI_K3, STARTER_MODEL } from './models';

export interface CatalogueEntry {
  title: string;
  /** What it is good for. */
  purpose: string;
  repository: string;
  /** As released. */
  bytes: number;
  licence: string;
}

/** The models that we suggest, smallest first, by the names that `tributary plan` takes. */
export const CATALOGUE = {
  starter: {
    title: 'Starter model',
    purpose: 'Granite 3.1 1B, to try the app',
    repository: STARTER_MODEL,
    bytes: 2.7e9,
    licence: 'Apache 2.0',
  },
  'deepseek-v4-flash': {
    title: 'DeepSeek V4 Flash',
    purpose: 'For every day, on one SSD',
    repository: 'deepseek-ai/DeepSeek-V4-Flash-0731',
    bytes: 156e9,
    licence: 'MIT',
  },
  'kimi-k3': {
    title: 'Kimi K3',
    purpose: 'For hard work, best on four SSDs',
    repository: KIMI_K3,
    bytes: 1.56e12,
    licence: 'Kimi K3 License',
  },
  'kimi-k3.1-pro': {
    title: 'Kimi K3.1 Pro',
    purpose: 'The newest Kimi, on four SSDs',
    repository: 'moonshotai/Kimi-K3.1-Pro',
    bytes: 1.56e12,
    licence: "Moonshot's own",
  },
} satisfies Record<string, CatalogueEntry>;

export type CatalogueId = keyof typeof CATALOGUE;
export const CATALOGUE_IDS = Object.keys(CATALOGUE) as CatalogueId[];
