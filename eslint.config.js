import { fileURLToPath } from 'node:url';
import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import imports from './scripts/lint/imports.js';

/** The folders of app/. Each imports only from the rows below its own. */
export const floors = [
  ['cli'],
  ['host'],
  ['api', 'study'],
  ['chat', 'batch'],
  ['completion', 'monitor', 'bench', 'planning'],
  ['engine'],
  ['grammar'],
  ['text', 'collections'],
  ['models', 'embedding'],
  ['store', 'download', 'synthetic'],
  ['checkpoint'],
  ['drives', 'gpu', 'system', 'documents'],
  ['base'],
  ['protocol', 'addon'],
];

const app = fileURLToPath(new URL('app', import.meta.url));
const tests = ['**/*.test.{ts,tsx}', '**/testing/**', 'e2e/**'];

const electron = { regex: '^electron($|/)', message: 'Only main/ may use Electron.' };
const react = { regex: '^(react|zustand|recharts)', message: 'Only renderer/ may use React.' };
const node = { regex: '^node:', message: 'The window is sandboxed and has no Node.' };
const folder = (name) => ({ regex: `^(\\.\\./)+${name}/`, message: `${name}/ is out of reach.` });
const appInternals = { regex: '^(\\.\\./)+app/(?!protocol/)', message: 'Use app/protocol/.' };

const forbid = (files, patterns) => ({
  files,
  ignores: tests,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  { ignores: ['build', 'out', 'dist', '.cache', 'test-results'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    languageOptions: { globals: globals.node },
    // Numeric loops index typed arrays within bounds that the type checker cannot see.
    rules: { '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  {
    files: ['{app,main,renderer}/**/*.{ts,tsx}'],
    ignores: tests,
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: {
      parserOptions: { project: ['tsconfig.node.json', 'tsconfig.web.json'] },
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  { files: ['renderer/**'], extends: [reactHooks.configs.flat.recommended] },
  { plugins: { imports }, rules: { 'imports/no-cycles': 'error' } },
  { files: ['app/**'], ignores: tests, rules: { 'imports/floors': ['error', app, floors] } },
  forbid(['app/**'], [electron, react, folder('main'), folder('renderer')]),
  forbid(['app/protocol/**'], [electron, react, node]),
  forbid(['main/**'], [react, folder('renderer'), appInternals]),
  forbid(['main/utility.ts'], [react, folder('renderer')]),
  forbid(['renderer/**'], [electron, node, folder('main'), appInternals]),
);
