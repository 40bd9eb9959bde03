// What a Node program loads first, where its version needs help with the proxy variables.
import { keptFile } from './kept-file.ts'

/** Any Node may run it, so it keeps to old syntax. `--disable-warning` would stop one before 20.11 from starting. */
const PRELOAD = `// Written by Sluice, for programs whose outgoing calls it records.
const major = parseInt(process.versions.node, 10)

if (major >= 24 || process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  // The program did not ask for the feature that this warns of. It comes at the start.
  const emit = process.emit
  const quiet = function (name, warning) {
    return name === 'warning' && warning && warning.code === 'UNDICI-EHPA' ? false : emit.apply(this, arguments)
  }
  process.emit = quiet
  setImmediate(() => process.emit === quiet && (process.emit = emit)).unref()
} else if (typeof Response === 'function' && /^http:..sluice:/.test(process.env.HTTPS_PROXY)) {
  // This fetch reads no proxy variable. Looking at Response has made its usual dispatcher.
  const DISPATCHER = Symbol.for('undici.globalDispatcher.1')
  const proxy = new URL(process.env.HTTPS_PROXY)
  const connect = ({ protocol, hostname, port, servername }, done) => {
    const host = hostname.replace(/[[\\]]/g, '')
    const path = (host.includes(':') ? '[' + host + ']' : host) + ':' + (port || (protocol === 'https:' ? 443 : 80))
    const headers = { 'Proxy-Authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) }
    require('http')
      .request({ host: proxy.hostname, port: proxy.port, method: 'CONNECT', path, headers, agent: false })
      .once('error', done)
      .once('connect', (_, socket) => {
        if (protocol !== 'https:') return done(null, socket)
        const name = require('net').isIP(host) ? undefined : servername || host
        const secure = require('tls').connect({ socket, host, servername: name, ALPNProtocols: ['http/1.1'] })
        secure.once('error', done).once('secureConnect', () => done(null, secure.off('error', done)))
      })
      .end()
  }
  if (globalThis[DISPATCHER]) globalThis[DISPATCHER] = new globalThis[DISPATCHER].constructor({ connect })
}
`

/** A user who has set NODE_USE_ENV_PROXY needs none of it, and can keep it out that way. */
export function nodeVariables(
  home: string,
  env: NodeJS.ProcessEnv,
  command: readonly string[],
): Record<string, string> {
  if (env.NODE_USE_ENV_PROXY) return {}
  // Under the permission model, Node could not read the file and would not start.
  if (/--(?:experimental-)?permission\b/.test([...command, env.NODE_OPTIONS].join(' ')))
    return { NODE_USE_ENV_PROXY: '1' }
  const file = keptFile(home, 'preload', 'cjs', PRELOAD).replaceAll(/["\\]/g, '\\$&')
  return { NODE_USE_ENV_PROXY: '1', NODE_OPTIONS: `--require "${file}" ${env.NODE_OPTIONS ?? ''}`.trim() }
}
