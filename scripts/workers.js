// Threads can't load TypeScript, so each app/**/NAME.worker.ts becomes a bundle, NAME.worker.js.
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globbySync } from 'globby';
import { build } from 'vite';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Their sources by the names of their bundles. */
export function workerEntries({ ignore = [] } = {}) {
  const files = globbySync('app/**/*.worker.ts', { cwd: root, ignore });
  const entries = Object.fromEntries(
    files.map((file) => [basename(file, '.ts'), join(root, file)]),
  );
  if (Object.keys(entries).length < files.length) throw new Error('Two workers have one name.');
  return entries;
}

/** The setup of tests and benchmarks, which run the services from source. */
export default async function buildWorkers() {
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    build: {
      ssr: true,
      outDir: '.cache/workers',
      // Another run may be using them.
      emptyOutDir: false,
      rollupOptions: { input: workerEntries(), output: { chunkFileNames: '[name]-[hash].js' } },
    },
  });
}
