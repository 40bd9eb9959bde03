import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import { requireBuiltins } from './scripts/require-builtins.ts'

export default defineConfig({
  main: {
    plugins: [requireBuiltins],
    build: {
      // The wrapper runs on whatever Node the client finds, which may be as old as 20.
      target: 'node20',
      // As a package it is a hundred files, which each thread would load anew.
      externalizeDeps: { exclude: ['zod'] },
      rolldownOptions: {
        input: {
          index: 'src/main/index.ts',
          cli: 'src/main/cli.ts',
          'diff-worker': 'src/main/diff-worker.ts',
          'share-worker': 'src/main/share-worker.ts',
          'store-worker': 'src/main/store-worker.ts',
          'clients-worker': 'src/main/clients-worker.ts',
          'replay-worker': 'src/main/replay-worker.ts',
          'mocks-worker': 'src/main/mocks-worker.ts',
          'gateway-worker': 'src/main/gateway-worker.ts',
          'tokens-worker': 'src/main/tokens-worker.ts',
          'hook-worker': 'src/main/hook-worker.ts',
          'lua-worker': 'src/main/lua-worker.ts',
          'demo-client': 'src/main/demo/client.ts',
          'demo-server': 'src/main/demo/server.ts',
        },
        // All that the wrapper needs to start is one file, since each file costs it time.
        output: {
          codeSplitting: {
            groups: [
              { name: 'zod', test: /node_modules[\\/]zod[\\/]/ },
              { name: 'wrapper', test: /cli[\\/]proxy\.ts$/ },
            ],
          },
        },
      },
    },
  },
  preload: {
    // A sandboxed preload is one CommonJS file.
    build: {
      externalizeDeps: false,
      rolldownOptions: { output: { format: 'cjs', entryFileNames: '[name].cjs' } },
    },
  },
  renderer: {
    plugins: [react()],
    build: { minify: true, chunkSizeWarningLimit: 6000 },
  },
})
