import { defineConfig } from 'oxlint'

/** The folders of src/main, from the top. One imports from those below it, and features from each other. */
const CARRIERS = ['desktop', 'web', 'cli']
const FEATURES = [
  'admin',
  'agent',
  'catalogue',
  'clients',
  'control',
  'demo',
  'diagnose',
  'diff',
  'gateway',
  'guard',
  'hooks',
  'launcher',
  'mock',
  'oauth',
  'outgoing',
  'policy',
  'replay',
  'routes',
  'share',
  'state',
]
const ABOVE_FEATURES = [...CARRIERS, 'service']
const ABOVE_ENGINE = [...ABOVE_FEATURES, ...FEATURES]
const ABOVE_JOURNAL = [...ABOVE_ENGINE, 'proxy', 'store']

const ELECTRON = { group: ['electron'], message: 'Only desktop/ and the preload import Electron.' }

const restrict = (files, ...patterns) => ({
  files: [files],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
})

/** These lie in a folder with a feature's name, but are pure. The store masks outgoing calls by their dialects. */
const OPEN_TO_ALL = ['!**/shared/outgoing/**', '!../outgoing/dialects.ts']

const layer = (folder, above, ...patterns) =>
  restrict(
    `src/main/${folder}/**`,
    {
      group: [...above, 'renderer'].map((name) => `**/${name}/**`).concat(OPEN_TO_ALL),
      message: 'Imports point down: see docs/architecture.md.',
    },
    ...(folder === 'desktop' ? [] : [ELECTRON]),
    ...patterns,
  )

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'react', 'vitest'],
  options: { typeAware: true },
  categories: { correctness: 'error' },
  ignorePatterns: ['out', 'dist'],
  rules: {
    'typescript/no-explicit-any': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    'import/no-cycle': 'error',
    eqeqeq: 'error',
    'prefer-const': 'error',
    'react/rules-of-hooks': 'error',
    'react/no-danger': 'error',
    'vitest/no-standalone-expect': 'off',
    'vitest/valid-expect': ['error', { maxArgs: 2 }],
  },
  overrides: [
    layer('desktop', ['web', 'cli']),
    layer('web', ['desktop', 'cli']),
    layer('cli', ['desktop']),
    layer('service', CARRIERS),
    ...FEATURES.map((feature) => layer(feature, ABOVE_FEATURES)),
    layer('proxy', [...ABOVE_ENGINE, 'store']),
    layer('store', [...ABOVE_ENGINE, 'proxy']),
    layer('journal', ABOVE_JOURNAL),
    layer('protocol', [...ABOVE_JOURNAL, 'journal', 'system'], {
      group: ['node:*', '!node:buffer'],
      message: 'protocol/ does no I/O.',
    }),
    layer('system', [...ABOVE_JOURNAL, 'journal', 'protocol']),
    restrict('src/main/*.ts', ELECTRON),
    restrict('src/shared/**', {
      group: ['**/main/**', '**/renderer/**', 'node:*', 'electron'],
      message: 'shared/ runs everywhere: no Node, no DOM, no Electron.',
    }),
    restrict('src/renderer/**', {
      group: ['**/main/**', '**/preload/**', 'node:*', 'electron'],
      message: 'The renderer reaches the engine through the API alone.',
    }),
    restrict('src/preload/**', {
      group: ['**/main/**', '**/renderer/**', 'node:*'],
      message: 'The preload is sandboxed.',
    }),
    {
      files: ['**/*.test.ts', 'e2e/**', 'bench/**', 'soak/**'],
      rules: { 'typescript/no-misused-spread': 'off' },
    },
  ],
})
