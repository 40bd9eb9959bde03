import { spawnSync } from 'node:child_process'

const WITHOUT_OVERRIDE = ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override']

/** What to put before a command so that files' modes bind it, which they do not for root. Undefined if nothing does. */
export function bindingModes() {
  if (process.platform === 'win32') return undefined
  if (process.getuid() !== 0) return []
  const [file, ...args] = WITHOUT_OVERRIDE
  return spawnSync(file, [...args, 'true']).status === 0 ? WITHOUT_OVERRIDE : undefined
}
