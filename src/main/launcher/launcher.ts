import { chmodSync } from 'node:fs'
import { replaceFile } from '../system/files.ts'
import { launcherFile } from '../system/home.ts'
import { runAsNode, type Installation } from '../system/installation.ts'

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

/** Writes or repairs the command that client configs name, and gives its path. */
export async function ensureLauncher(home: string, installation: Installation): Promise<string> {
  const variables = Object.entries({ ...runAsNode(), SLUICE_HOME: home }).map(
    ([name, value]) => `${name}=${quoted(value)}`,
  )
  const command = [process.execPath, installation.launcher].map(quoted)
  const file = launcherFile(home)
  replaceFile(file, `#!/bin/sh\n${variables.join(' ')} exec ${command.join(' ')} "$@"\n`)
  chmodSync(file, 0o700)
  return file
}
