import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const table = join(import.meta.dirname, 'index.ts');

/** The compiler's complaints about the table, with one edit made to the source that it imports. */
function errorsAfter(before, after) {
  const options = {
    strict: true,
    types: [],
    lib: ['es2019'],
    target: 'es2022',
    module: 'preserve',
  };
  const compilerOptions = ts.convertCompilerOptionsFromJson(options, '.').options;
  const host = ts.createCompilerHost(compilerOptions);
  const { readFile, fileExists } = host;
  host.readFile = (path) => readFile(path)?.replace(before, after);
  // Libraries' types take seconds to read, and the table's type needs none.
  host.fileExists = (path) => !path.includes('node_modules') && fileExists(path);
  const program = ts.createProgram([table], compilerOptions, host);
  return program
    .getSemanticDiagnostics(program.getSourceFile(table))
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' '));
}

test.for([
  ['the protocol', 'FAMILY_NAMES = [', "FAMILY_NAMES = ['new', "],
  ['the addon', 'type Architecture =', "type Architecture = { family: 'new' } |"],
])('a family that %s names does not compile without its file', ([, before, after]) => {
  expect(errorsAfter(before, after)).toEqual([
    expect.stringMatching(/Property 'new' is missing|expression of type .*"new"/),
  ]);
});
