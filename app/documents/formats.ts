import { extname } from 'node:path';

export type Format = 'pdf' | 'word' | 'html' | 'workbook';

const FORMATS: Record<string, Format> = {
  '.pdf': 'pdf',
  '.docx': 'word',
  '.docm': 'word',
  '.html': 'html',
  '.htm': 'html',
  '.xhtml': 'html',
  '.xlsx': 'workbook',
  '.xlsm': 'workbook',
};

const SAVE_AS: Record<string, string> = {
  '.doc': '.docx',
  '.odt': '.docx',
  '.pages': '.docx',
  '.xls': '.xlsx',
  '.xlsb': '.xlsx',
  '.ods': '.xlsx',
  '.numbers': '.xlsx',
  '.ppt': '.pdf',
  '.pptx': '.pdf',
};

/** Undefined for plain text, and for all that can't be read. */
export function formatOf(name: string): Format | undefined {
  return FORMATS[extname(name).toLowerCase()];
}

/** What to do with a document in a format that is not read. */
export function conversionAdvice(name: string): string | undefined {
  const extension = extname(name).toLowerCase();
  const target = SAVE_AS[extension];
  return target && `${extension} files are not read. Save it as ${target}`;
}
