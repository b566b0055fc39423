import { sha256 } from '../../base/files';
import type { Statements } from '../../base/statements';
import type { Section } from '../../documents/document';
import { cutIntoPassages } from '../passages';
import { indexedTerms } from '../terms';

export interface IndexedPassage extends Section {
  /** Names its vector. */
  key: string;
  terms: string;
}

const KEY_DIGITS = 24;

/** A passage far below its heading is still about it. */
export function headedText({ heading, text }: Pick<Section, 'heading' | 'text'>): string {
  return heading === null || text.includes(heading) ? text : `${heading}\n${text}`;
}

/** People ask for a document by its name too, so that is among each passage's words. */
export function indexed(path: string, passage: Section): IndexedPassage {
  const text = headedText(passage);
  const terms = indexedTerms(`${path.replace(/\.\w+$/, '')} ${text}`);
  return { ...passage, key: sha256(text).slice(0, KEY_DIGITS), terms };
}

export function indexedPassages(path: string, sections: Section[]): IndexedPassage[] {
  return cutIntoPassages(path, sections).map((passage) => indexed(path, passage));
}

export function addPassage(
  sql: Statements,
  file: number,
  { key, page, heading, text, terms }: IndexedPassage,
  isEntry = false,
): void {
  const values = [file, Number(isEntry), key, page, heading, text];
  sql.run('INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)', ...values);
  sql.run('INSERT INTO words (rowid, terms) VALUES (last_insert_rowid(), ?)', terms);
}

export function removePassages(sql: Statements, file: number): void {
  sql.run('DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = ?)', file);
  sql.run('DELETE FROM passages WHERE file = ?', file);
}
