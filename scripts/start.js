// `npm start`: the desktop app, or the same app in a browser where there can be no window.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { withPath } from '../bin/newer-node.js'
import { downloadElectron, hasDisplay } from './electron-binary.js'
import { fail, isBuilt, root, setUp } from './setup.js'

const FAILED_START_MS = 10_000

const { node, npmRun } = await setUp()
if (!isBuilt()) {
  console.log('Building…')
  if (!npmRun('build')) fail('The build failed.')
}

// npm put the project's own tools first, its Node among them. Servers that the app starts must not find those.
const env = withPath((folders) =>
  folders.filter((folder) => !/node_modules[\\/]\.bin$|node-gyp-bin$/.test(folder)),
)
// An editor's terminal may have set this, and Electron would then open no window.
delete env.ELECTRON_RUN_AS_NODE

let child
let isStopping = false
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    isStopping = true
    child?.kill(signal)
  })
}

// npm runs this through a shell, which passes no signal on when npm alone is killed.
const parent = process.ppid
setInterval(() => process.ppid === parent || process.emit('SIGTERM'), 1000).unref()

async function launch(file, args) {
  child = spawn(file, [...args, ...process.argv.slice(2)], { stdio: 'inherit', env })
  const [code] = await once(child, 'exit').catch(() => [1])
  return code ?? 1
}

/** Ends the process once the window has closed; returns only to say why there can be none. */
async function runDesktop() {
  if (!hasDisplay()) return 'There is no display'
  const electron = downloadElectron(node)
  if (!electron) return "Electron's binary could not be downloaded"
  const startedAt = Date.now()
  const code = await launch(electron, [root, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])])
  if (code === 0 || isStopping || Date.now() - startedAt > FAILED_START_MS) process.exit(code)
  return 'Electron could not open a window'
}

console.log(`${await runDesktop()}, so Sluice is serving the same app to a browser.`)
process.exit(await launch(node, [join(root, 'bin/sluice.js'), 'ui', ...(hasDisplay() ? [] : ['--no-open'])]))
