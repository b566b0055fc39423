import type { Listing, Source, SourceKind } from '../../protocol/batch';

export type SourceOf<Kind extends SourceKind> = Extract<Source, { kind: Kind }>;

/** One request as its input gives it: a filled template, or an OpenAI Batch line. */
export type InputItem = {
  customId: string;
  /** The file and line, for messages. */
  origin: string;
  /** One for each of the input's columns. */
  cells: string[];
  /** Why this request cannot run. The others still do. */
  problem?: string;
  changedAt?: number;
} & ({ prompt: string } | { url: unknown; body: unknown });

export interface Input {
  columns: string[];
  items: AsyncIterable<InputItem> | Iterable<InputItem>;
}

/** What a reader passed over, and what makes it refuse the whole input. */
export interface Findings {
  skipped: Listing;
  errors: Listing;
}

/** What every reader is given beside its source. */
export interface Reading extends Findings {
  signal?: AbortSignal;
  /** Reads as version 0.1.0 did, so that a job which that began is found to be the same job. */
  asFirstRelease?: boolean;
}

/** As many as a job may have requests. */
const LISTED = 50_000;
const SHOWN = 200;
const MAX_ERRORS = 20;

export function emptyListing(): Listing {
  return { count: 0, first: [] };
}

export function note(listing: Listing, line: string): void {
  if (listing.count++ < LISTED) listing.first.push(line);
}

/** The beginning of a listing, for a screen. */
export function excerptOf({ count, first }: Listing): Listing {
  return { count, first: first.slice(0, SHOWN) };
}

/** Gives up on an input that is wrong throughout, rather than reading it to the end. */
export function noteError(errors: Listing, line: string): void {
  note(errors, line);
  if (errors.count >= MAX_ERRORS) refuseIfAny(errors);
}

/** Every line of the message names a cause, as a command's last line must. */
export function refuseIfAny({ first }: Listing): void {
  if (first.length > 0) throw new Error(first.slice(0, MAX_ERRORS).join('\n'));
}
