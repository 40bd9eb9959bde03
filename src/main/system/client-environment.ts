// The launcher changes a few variables to start Sluice, and its shell changes others. Servers get the originals.

/** Sluice needs its own values of these. A client's NODE_OPTIONS is meant for the server. */
export const SET_ASIDE = ['ELECTRON_RUN_AS_NODE', 'SLUICE_HOME', 'NODE_OPTIONS']
/** Set by the launcher: to the whole original environment in base64 where the system shows it, else to `-`. */
export const LAUNCHED = 'SLUICE_LAUNCHED'
/** Where the launcher keeps the client's value, if there was one. */
export const asideName = (name: string): string => `SLUICE_CLIENT_${name}`

let original: NodeJS.ProcessEnv | undefined

function take(name: string): string | undefined {
  const value = process.env[name]
  delete process.env[name]
  return value
}

function decode(snapshot: string): NodeJS.ProcessEnv {
  const entries = Buffer.from(snapshot, 'base64').toString().split('\0')
  return Object.fromEntries(
    entries.flatMap((entry) => {
      const at = entry.indexOf('=')
      return at > 0 ? [[entry.slice(0, at), entry.slice(at + 1)]] : []
    }),
  )
}

/** Takes the launcher's notes out of this process's environment, so that nothing inherits them. */
export function receiveClientEnvironment(): void {
  const snapshot = take(LAUNCHED)
  if (snapshot === undefined) return
  const aside = Object.fromEntries(SET_ASIDE.map((name) => [name, take(asideName(name))]))
  original = snapshot === '-' ? { ...process.env, ...aside } : decode(snapshot)
}

/** Undefined unless the launcher started this process. */
export const clientEnvironment = (): NodeJS.ProcessEnv | undefined => original
