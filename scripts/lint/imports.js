// Two ESLint rules about our own imports. The published rules against cycles skip type imports.
import { readFileSync, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import ts from 'typescript';

const RESOLUTION = { moduleResolution: ts.ModuleResolutionKind.Bundler, allowJs: true };

/** Each of our files that the text imports or exports from, and where it says so. */
function importsOf(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .flatMap(({ fileName, pos }) => {
      const { resolvedModule } = ts.resolveModuleName(fileName, file, RESOLUTION, ts.sys);
      return resolvedModule ? [{ target: resolvedModule.resolvedFileName, pos }] : [];
    });
}

const known = new Map();

/** An editor keeps the linter running, so a file that has changed is read again. */
function importsOnDisk(file) {
  const changed = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changed === undefined) return [];
  if (known.get(file)?.changed !== changed) {
    known.set(file, { changed, imports: importsOf(file, readFileSync(file, 'utf8')) });
  }
  return known.get(file).imports;
}

/** The files from `from` to `goal`, each of which imports the next, if there is such a chain. */
function chain(from, goal, visited) {
  if (from === goal) return [goal];
  if (visited.has(from)) return undefined;
  visited.add(from);
  for (const { target } of importsOnDisk(from)) {
    const rest = chain(target, goal, visited);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

/** Reports each import of the linted file for which `problemWith` gives a message. */
function checkImports(context, problemWith) {
  const { filename, sourceCode } = context;
  for (const { target, pos } of importsOf(filename, sourceCode.text)) {
    const message = problemWith(target);
    if (message) context.report({ loc: sourceCode.getLocFromIndex(pos), message });
  }
}

const noCycles = {
  create: (context) => ({
    Program() {
      const visited = new Set();
      checkImports(context, (target) => {
        const names = chain(target, context.filename, visited)?.map((file) =>
          relative(context.cwd, file),
        );
        return names && `Import cycle: ${[names.at(-1), ...names].join(' > ')}`;
      });
    },
  }),
};

/** Takes a root, and its folders by floor from top to bottom. Files outside it are not judged. */
const floors = {
  meta: { schema: [{ type: 'string' }, { type: 'array' }] },
  create(context) {
    const [root, floors] = context.options;
    const folderOf = (file) => relative(root, file).split(sep)[0];
    const floorOf = (folder) => floors.findIndex((floor) => floor.includes(folder));
    const own = folderOf(context.filename);
    return {
      Program(node) {
        if (floorOf(own) < 0) {
          return context.report({ node, message: `Give ${own}/ a floor in eslint.config.js.` });
        }
        checkImports(context, (target) => {
          const other = folderOf(target);
          if (other === own || other === '..' || floorOf(other) > floorOf(own)) return undefined;
          return `${own}/ may import only from the floors below it, and ${other}/ is not on one.`;
        });
      },
    };
  },
};

export default { rules: { floors, 'no-cycles': noCycles } };
