import { z } from 'zod';
import { call } from './contract';
import { modelSource } from './models';

/** Apache 2.0, trained for retrieval in twelve languages, and only six layers deep. */
export const DEFAULT_EMBEDDER = {
  repository: 'ibm-granite/granite-embedding-107m-multilingual',
  bytes: 223_000_000,
};

/** The installed embedding model. */
export interface EmbedderInfo {
  name: string;
  dimensions: number;
  /** Of one text. */
  maxTokens: number;
  bytes: number;
}

export interface EmbedderProgress {
  doneBytes: number;
  totalBytes: number;
}

export interface EmbedderStatus {
  installed: EmbedderInfo | null;
  installing: EmbedderProgress | null;
  /** Why the last install failed. */
  problem: string | null;
}

export const NO_EMBEDDER =
  'No embedding model is installed. Download one under Collections, or with "tributary collections install-model".';

export const embeddingCalls = {
  'embedding.status': call(z.void()).returns<EmbedderStatus>(),
  /** Replaces the installed model once the new one works. A download goes on where it stopped. */
  'embedding.install': call(z.object({ source: modelSource.optional() })).returns<
    EmbedderInfo,
    EmbedderProgress
  >(),
  /** Also stops an install, and deletes what it had downloaded. */
  'embedding.remove': call(z.void()).returns(),
};

export type EmbeddingEvents = { 'embedding.changed': EmbedderStatus };
