/**
 * Packages that the services import as they start, and that are plain JavaScript. Node loads their
 * many files several times slower than one bundle, and every command and test file would pay that.
 */
export const BUNDLED_PACKAGES = [
  '@cfworker/json-schema',
  '@eslint-community/regexpp',
  'commander',
  'csv-parse',
  'csv-parse/sync',
  'csv-stringify/sync',
  'globby',
  'http-link-header',
  'isbinaryfile',
  'lru-cache',
  'mdast-util-from-markdown',
  'mdast-util-to-markdown',
  'plist',
  'pretty-ms',
  'zod',
];
