// Importing one of Node's modules reads all its exports, which loads what Node had put off: all of streams for
// `node:fs`, all of `fetch` for `node:http`. That would be much of a proxy's start-up time, so the build requires them.
import type { Plugin } from 'vite'

const NAMED_IMPORT = /^import (\{[^}]*\}) from ("node:[\w/]+");$/gm
const LOADER =
  'import { createRequire as createBuiltinLoader } from "node:module"; const loadBuiltin = createBuiltinLoader(import.meta.url);\n'

export const requireBuiltins: Plugin = {
  name: 'require-builtins',
  renderChunk(code) {
    const changed = code.replaceAll(
      NAMED_IMPORT,
      (_, names: string, from: string) => `const ${names.replaceAll(' as ', ': ')} = loadBuiltin(${from});`,
    )
    return changed === code ? null : LOADER + changed
  },
}
