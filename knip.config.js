/** A `!` marks what ships, which is all that `knip --production` starts from. */
export default {
  entry: [
    'src/main/*.ts!',
    'src/main/demo/{client,server}.ts!',
    'src/renderer/main.tsx!',
    'resources/hooks/*!',
    'electron-builder.config.js',
    'scripts/*.js',
    'bench/run.ts',
    'soak/*.ts',
    'e2e/fuzz/*-job.ts',
    '{e2e,bench,soak}/fixtures/**/*.{js,cjs}',
  ],
  vitest: { config: ['vitest.config.ts', 'e2e/install/vitest.config.ts'] },
  // The tests start these as programs, by their paths.
  ignoreDependencies: ['conformance', 'server-everything', 'server-filesystem', 'server-memory'].map(
    (name) => `@modelcontextprotocol/${name}`,
  ),
  // These are the system's, but for `sluice`, which is the link that a test has just made.
  ignoreBinaries: ['mount', 'umount', 'redis-server', 'sluice'],
}
