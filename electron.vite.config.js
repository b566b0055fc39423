import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { BUNDLED_PACKAGES } from './scripts/bundled-packages.js';
import { workerEntries } from './scripts/workers.js';

export default defineConfig({
  main: {
    build: {
      target: 'node20.18',
      externalizeDeps: { exclude: BUNDLED_PACKAGES.map((name) => name.replace(/\/sync$/, '')) },
      rollupOptions: {
        input: {
          main: 'main/main.ts',
          utility: 'main/utility.ts',
          cli: 'app/cli/main.ts',
          ...workerEntries({ ignore: ['**/testing'] }),
        },
        // Chunks stay beside the entries, as the addon and the workers are found relative to them.
        output: { chunkFileNames: '[name]-[hash].js' },
      },
    },
  },
  preload: {
    build: {
      // A sandboxed preload cannot be an ES module.
      rollupOptions: { input: { preload: 'main/preload.ts' }, output: { format: 'cjs' } },
    },
  },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    build: {
      target: 'chrome130',
      minify: true,
      license: { fileName: 'licenses.md' },
      reportCompressedSize: false,
      chunkSizeWarningLimit: 4000,
      // The content security policy allows no data: URLs.
      assetsInlineLimit: 0,
      rollupOptions: { input: 'renderer/index.html' },
    },
  },
});
